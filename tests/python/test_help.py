"""What help() prints."""

import inspect
import pydoc
import re

import numpy as np
import pytest

import c3l
from c3l._results import Attribute, results_of

PUBLIC = [name for name in c3l.__all__ if callable(getattr(c3l, name))]


def help_of(thing):
    return pydoc.render_doc(thing, renderer=pydoc.plaintext)


def test_signatures_are_short_and_nothing_private_shows():
    text = help_of(c3l).partition("\nCLASSES\n")[2]
    assert "solve(A, C=None, Q=None, R=None, *, nats=None, bits=None, loss=None," in text
    assert not re.findall(
        r"c3l\._\w+|numpy\._\w+|\b_(?!DataclassParams)[A-Z]\w+|Union\[|ArrayLike", text
    )
    assert max(map(len, text.splitlines())) < 160


@pytest.mark.parametrize("name", PUBLIC)
def test_every_member_has_a_description(name):
    public = getattr(c3l, name)
    assert public.__doc__
    is_object = inspect.isclass(public) and not issubclass(public, Exception)
    members = inspect.getmembers(public) if is_object else []
    assert not [key for key, member in members if key[0] != "_" and not inspect.getdoc(member)]
    for field in getattr(public, "__dataclass_fields__", ()):
        assert f"  {field}: " in public.__doc__


@pytest.mark.parametrize(
    "call",
    [c3l.System, c3l.solve, c3l.Steady, c3l.kalman, c3l.Horizon, c3l.simulate, c3l.Fleet.add],
)
def test_every_keyword_has_a_description(call):
    text = inspect.getdoc(call)
    for name in set(inspect.signature(call).parameters) - {"self", "keywords", "terms"}:
        assert f"  {name}: " in text or f"`{name}`" in text
    assert "descriptor: What multiplies the next state" in text
    assert ("tolerance: " in text) == (call not in (c3l.System, c3l.simulate))
    assert ("loss_weight: " in text) == (call is c3l.Fleet.add)


def test_attributes_are_listed_with_their_descriptions():
    text = help_of(c3l.Steady)
    for name in "loss_kalman", "P", "J", "eigenvalues":
        assert re.search(rf"\|  {name}\n \|      \S", text)


def test_the_annotations_give_the_types_of_the_tables():
    numbers = {"real": float, "integer": int, "boolean": bool, "text": str}
    arrays = {"real": np.float64, "integer": np.int64, "boolean": np.bool_}
    owners = [getattr(c3l, name) for name in PUBLIC if hasattr(getattr(c3l, name), "_kind")]
    for owner in owners:
        table = {(row.name, bool(row.axes)): row.type for row in results_of(owner._kind)}
        for name, member in vars(owner).items():
            if isinstance(member, Attribute) and table and name != "kind":
                is_array = hasattr(member, "axes")
                kind = table[member.key, is_array]
                expected = np.typing.NDArray[arrays[kind]] if is_array else numbers[kind]
                assert owner.__annotations__.get(name) == expected, f"{owner.__name__}.{name}"
        assert set(owner.__annotations__) <= set(vars(owner))
    assert len(owners) > 8
