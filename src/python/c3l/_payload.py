"""The examples that a buffer for PyTorch holds: a pytree with a column of rows at each leaf."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any, Self, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from ._errors import InputError

Tree: TypeAlias = Any


def _map_tensors(function: Callable[[Tensor], Tensor], tree: Tree) -> Tree:
    return pytree.tree_map_only(Tensor, function, tree)


def _copied(item: object) -> object:
    return pytree.tree_map(
        lambda leaf: leaf.detach().clone() if isinstance(leaf, Tensor) else copy.deepcopy(leaf),
        item,
    )


def _corner(shape: Any) -> tuple[slice, ...]:
    return tuple(map(slice, shape))


@dataclass(frozen=True, eq=False)
class Items:
    """A column of any objects, such as texts or tensors of different lengths."""

    values: list[Any]

    def __str__(self) -> str:
        return "a list"

    def accepts(self, rows: "Column") -> bool:
        return isinstance(rows, Items)

    def widened(self, _rows: "Column") -> Self:
        return self

    def gathered(self, sources: Tensor) -> "Items":
        """Row i is row sources[i], or blank for -1."""
        return Items([self.values[i] if i >= 0 else None for i in sources.tolist()])

    def put(self, slots: Tensor, rows: "Column") -> None:
        for slot, value in zip(slots.tolist(), rows.values, strict=True):
            self.values[slot] = value

    def moved(self, move: Callable[[Tensor], Tensor]) -> "Items":
        return Items(_map_tensors(move, self.values))

    def read(self, slots: Tensor) -> list[Any]:
        return [_copied(value) for value in self.gathered(slots).values]


@dataclass(frozen=True, eq=False)
class Padded:
    """A column of tensors, padded with zeros to the largest. `shapes` has each one's own."""

    values: Tensor
    shapes: Tensor

    @classmethod
    def of(cls, rows: Tensor) -> Self:
        return cls(rows, torch.tensor(rows.shape[1:], dtype=torch.int64).repeat(len(rows), 1))

    def __str__(self) -> str:
        values = self.values
        return f"rows of {values.dtype} of shape {tuple(values.shape[1:])} on {values.device}"

    def accepts(self, rows: "Column") -> bool:
        """Mixed precision may change a floating type from step to step."""
        if not isinstance(rows, Padded):
            return False
        own, new = self.values, rows.values
        same_type = new.dtype == own.dtype or (new.is_floating_point() and own.is_floating_point())
        return same_type and new.ndim == own.ndim and (own.is_meta or not new.is_meta)

    def widened(self, rows: Any) -> Self:
        shape = tuple(map(max, self.values.shape[1:], rows.values.shape[1:]))
        if shape == self.values.shape[1:]:
            return self
        values = self.values.new_zeros((len(self.values), *shape))
        values[_corner(self.values.shape)] = self.values
        return replace(self, values=values)

    def gathered(self, sources: Tensor) -> "Padded":
        """Row i is row sources[i], or blank for -1."""
        made = Padded(*(a.new_zeros((len(sources), *a.shape[1:])) for a in vars(self).values()))
        (filled,) = torch.nonzero(sources >= 0, as_tuple=True)
        made.values[filled] = self.values[sources[filled]]
        made.shapes[filled] = self.shapes[sources[filled]]
        return made

    def put(self, slots: Tensor, rows: Any) -> None:
        if rows.values.shape[1:] != self.values.shape[1:]:
            self.values[slots] = 0
        self.values[(slots, *_corner(rows.values.shape[1:]))] = rows.values.to(self.values)
        self.shapes[slots] = rows.shapes

    def moved(self, move: Callable[[Tensor], Tensor]) -> Self:
        return replace(self, values=move(self.values))

    def read(self, slots: Tensor) -> Tensor:
        """Padded to the largest of these rows alone."""
        largest = self.shapes[slots].amax(0).tolist() if len(slots) else self.values.shape[1:]
        return self.values[(slots, *_corner(largest))]


Column: TypeAlias = Items | Padded


def _name_of(path: Any) -> str:
    return f"{path[0].key}{pytree.keystr(path[1:])}"


def _could_be_fields(value: object, count: int) -> bool:
    """Whether something within has a row for each example, and the rest is lone values."""

    def has_rows(node: object) -> bool:
        shape = (len(node),) if isinstance(node, list | tuple) else getattr(node, "shape", ())
        return node is not value and tuple(shape[:1]) == (count,)

    leaves = pytree.tree_leaves(value, is_leaf=has_rows)
    others = [leaf for leaf in leaves if not has_rows(leaf)]
    return len(others) < len(leaves) and all(map(_is_lone, others))


def _is_lone(value: object) -> bool:
    return isinstance(value, Number | str | bytes | None) or getattr(value, "ndim", None) == 0


def _is_column(value: Any, count: int) -> bool:
    """Whether a list or tuple has an entry for each row, and is no record of fields."""
    if type(value) not in (list, tuple):
        return False
    if len(value) != count:
        return all(map(_is_lone, value))
    if not _could_be_fields(value, count):
        return True
    if isinstance(value, list):
        raise InputError(
            f"a list of {count} things of length {count} may be the batch's rows or its fields; "
            "stack them if they are rows, and give a tuple or a dict if they are fields"
        )
    return False


def _column(name: str, value: Any, count: int) -> Column:
    """A lone number or text, such as a task's id, stands for every row."""
    if isinstance(value, np.ndarray | np.generic):
        is_numeric = value.dtype.kind in "biufc"
        value = torch.from_numpy(np.array(value, order="C")) if is_numeric else value.tolist()
    if isinstance(value, Number):
        value = torch.tensor(value, dtype=torch.float64 if isinstance(value, float) else None)
    if value is None or isinstance(value, str | bytes):
        return Items([value] * count)
    if not isinstance(value, Tensor | list | tuple):
        raise TypeError(f"{name} is a {type(value).__name__}; give a tensor, or a list of rows")
    if isinstance(value, Tensor):
        rows = value.detach() if value.ndim else value.detach().expand(count)
        if len(rows) != count:
            raise InputError(f"{name} has shape {tuple(rows.shape)}; the batch has {count} rows")
        return Padded.of(rows)
    if len(value) != count:
        raise InputError(f"{name} has {len(value)} entries; the batch has {count} rows")
    return Items([_copied(item) for item in value])


@dataclass(frozen=True, eq=False)
class Table:
    """A batch, or a buffer's slots. `outline` is the pytree, with its columns' names as leaves."""

    outline: Tree
    columns: list[Column]

    @staticmethod
    def of(batch: Mapping[str, Tree], count: int, like: "Table | None") -> "Table":
        """A batch has the structure of the first, which also settles what its lists mean."""
        tree = {
            name: dict(part) if isinstance(part, Mapping) else part for name, part in batch.items()
        }
        if like:
            outline = like.outline
        else:
            outline = pytree.tree_map_with_path(
                lambda path, _: _name_of(path), tree, is_leaf=lambda node: _is_column(node, count)
            )
        named = zip(pytree.tree_leaves(outline), _leaves_like(outline, tree), strict=True)
        return Table(outline, [_column(name, leaf, count) for name, leaf in named])

    def map(self, function: Callable[[Any], Column]) -> "Table":
        return Table(self.outline, list(map(function, self.columns)))

    def tree(self, function: Callable[[Any], object]) -> Tree:
        leaves = list(map(function, self.columns))
        return pytree.tree_unflatten(leaves, pytree.tree_structure(self.outline))

    def part(self, name: str) -> "Table":
        return Table(self.outline[name], pytree.tree_leaves(self.tree(lambda column: column)[name]))

    def gathered(self, sources: Tensor) -> "Table":
        return self.map(lambda column: column.gathered(sources))

    def moved(self, move: Callable[[Tensor], Tensor]) -> "Table":
        return self.map(lambda column: column.moved(move))

    def _pairs(self, batch: "Table") -> list[tuple[Column, Column]]:
        """Another process may have its fields in another order."""
        given = batch.columns
        if batch.outline is not self.outline:
            given = _leaves_like(self.outline, batch.tree(lambda column: column))
        return list(zip(self.columns, given, strict=True))

    def widened(self, batch: "Table") -> "Table":
        """A table that can take the batch's rows; this one is not changed."""
        pairs = self._pairs(batch)
        for name, (own, rows) in zip(pytree.tree_leaves(self.outline), pairs, strict=True):
            if not own.accepts(rows):
                raise InputError(f"{name} has {rows}; the buffer holds {own}")
        return Table(self.outline, [own.widened(rows) for own, rows in pairs])

    def put(self, slots: Tensor, batch: "Table") -> None:
        for own, rows in self._pairs(batch):
            own.put(slots, rows)

    def state(self) -> tuple[Tree, list[Any]]:
        """A copy in the types that `torch.load` accepts by default."""
        return copy.deepcopy((self.outline, [tuple(vars(c).values()) for c in self.columns]))

    @staticmethod
    def from_state(state: tuple[Tree, list[Any]]) -> "Table":
        outline, columns = copy.deepcopy(state)
        return Table(outline, [Padded(c[0], c[1].cpu()) if c[1:] else Items(*c) for c in columns])


def _leaves_like(outline: Tree, tree: Tree) -> list[Any]:
    if ("logits" in outline) != ("logits" in tree):
        raise InputError("logits must be given with every batch or with none")
    try:
        return list(pytree.tree_structure(outline).flatten_up_to(tree))
    except ValueError as mismatch:
        names = ", ".join(pytree.tree_leaves(outline))
        raise InputError(f"every batch must have the first one's {names}: {mismatch}") from None
