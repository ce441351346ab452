"""The library's tables of results, and attributes that read them."""

from collections.abc import Callable
from functools import partial
from math import isnan
from typing import Any, Generic, NamedTuple, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from ._library import ffi, lib, names_from, text_of

T = TypeVar("T")
Scalar = TypeVar("Scalar", bound=np.generic)


class Result(NamedTuple):
    """A row of a table; after its name, under the names that c3l_result_describe takes."""

    name: str
    type: str
    axes: str
    description: str


def results_of(kind: str) -> list[Result]:
    names = names_from(partial(lib.c3l_result_name, kind.encode()))
    describe = partial(lib.c3l_result_describe, kind.encode())
    return [
        Result(name, *(text_of(describe(index, field.encode())) for field in Result._fields[1:]))
        for index, name in enumerate(names)
    ]


class Attribute(Generic[T]):
    """Read from the library by its key; just once if the object never changes."""

    def __init__(self, doc: str, key: str = "") -> None:
        self.__doc__, self.key = doc, key

    def __set_name__(self, _owner: type, name: str) -> None:
        self.name, self.key = name, self.key or name

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> T: ...
    def __get__(self, instance: Any, owner: type) -> Self | T:
        if instance is None:
            return self
        if not instance._is_constant:
            return self.fetch(instance)
        known: dict[str, T] = vars(instance)
        if self.name not in known:
            known[self.name] = self.fetch(instance)
        return known[self.name]

    def __set__(self, instance: object, value: object) -> None:
        raise AttributeError(f"{self.name} is read-only")

    def fetch(self, instance: Any) -> T:
        raise NotImplementedError


class Number(Attribute[T]):
    def __init__(self, convert: Callable[[float], T], doc: str, key: str = "") -> None:
        super().__init__(doc, key)
        self.convert = convert

    def fetch(self, instance: Any) -> T:
        value = ffi.new("double *")
        instance._call("get_number", self.key.encode(), value)
        return self.convert(value[0])


class Text(Attribute[str]):
    def fetch(self, instance: Any) -> str:
        text = ffi.new("const char **")
        with instance._session.lock:
            instance._call("get_text", self.key.encode(), text)
            return text_of(text[0])


class Array(Attribute[NDArray[Scalar]]):
    """`axes` names the object's numbers that give the shape."""

    def __init__(self, dtype: type[Scalar], axes: str, doc: str, key: str) -> None:
        super().__init__(doc, key)
        self.dtype, self.axes = dtype, axes.split()

    def fetch(self, instance: Any) -> NDArray[Scalar]:
        out = np.empty(instance._shape(self.axes))
        if out.size:
            instance._call("get_array", self.key.encode(), out)
        array = out.astype(self.dtype, copy=False)
        array.flags.writeable = not instance._is_constant
        return array


# A number that does not exist yet is NaN, which as a count is 0 and as a verdict is False.
_NUMBERS: dict[str, Callable[[float], object]] = {
    "real": float,
    "integer": lambda number: 0 if isnan(number) else int(number),
    "boolean": lambda number: number == 1,
}
_DTYPES: dict[str, type[Any]] = {"real": np.float64, "integer": np.int64, "boolean": np.bool_}


def _attribute(result: Result) -> Attribute[Any]:
    if result.axes:
        shape = " x ".join(result.axes.split())
        doc = f"{result.description} Shape: {shape}."
        return Array(_DTYPES[result.type], result.axes, doc, result.name)
    if result.type == "text":
        return Text(result.description, result.name)
    return Number(_NUMBERS[result.type], result.description, result.name)


def add_results(owner: type, kind: str, array_names: dict[str, str]) -> None:
    """Gives a class an attribute for each result whose name it does not yet use. An array with a
    number's name needs one of `array_names`. The class's annotations only tell editors the types.
    """
    for result in results_of(kind):
        name = array_names.get(result.name, result.name) if result.axes else result.name
        if name not in vars(owner):
            attribute = _attribute(result)
            attribute.__set_name__(owner, name)
            setattr(owner, name, attribute)
