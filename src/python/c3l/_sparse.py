"""SciPy's sparse matrices and linear operators as terms of a model. SciPy is never imported."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ._arrays import read, view
from ._context import callback
from ._library import ffi, lib

Setter: TypeAlias = Callable[[Any, bytes], Any]
"""Sets the term of a name in a c3l_model, and holds what the model then borrows."""


def is_sparse(value: object) -> bool:
    """A single row or column is read as an array, since it may stand for a diagonal."""
    shape = getattr(value, "shape", ())
    is_matrix = hasattr(value, "tocoo") and len(shape) == 2 and min(shape) > 1
    return is_matrix or hasattr(value, "rmatmat")


def setter_for(name: str, value: Any) -> Setter:
    return _sparse_setter(name, value) if hasattr(value, "tocoo") else _operator_setter(value)


def _sparse_setter(name: str, matrix: Any) -> Setter:
    if matrix.format == "csr":
        layout, indices = lib.C3L_COMPRESSED_ROWS, (matrix.indptr, matrix.indices)
    elif matrix.format == "csc":
        layout, indices = lib.C3L_COMPRESSED_COLUMNS, (matrix.indices, matrix.indptr)
    else:
        matrix = matrix.tocoo()
        layout, indices = lib.C3L_COORDINATES, (matrix.row, matrix.col)
    arrays = [read(name, array, 0) for array in (*indices, matrix.data)]
    return lambda model, term: lib.c3l_model_set_sparse(
        model, term, *matrix.shape, layout, 0, *map(view, arrays)
    )


def _columns(pointer: Any, rows: int, count: int, kind: type = float) -> Any:
    memory = ffi.buffer(pointer, np.dtype(kind).itemsize * rows * count)
    return np.frombuffer(memory, kind).reshape(count, rows).T


def _operator_setter(operator: Any) -> Setter:
    def multiply(_: Any, transpose: int, count: int, X: Any, Y: Any) -> int:
        rows, inner = operator.shape[:: -1 if transpose else 1]
        product = operator.rmatmat if transpose else operator.matmat
        np.copyto(_columns(Y, rows, count), product(_columns(X, inner, count)))
        return 0

    def solve(_: Any, real: float, imaginary: float, transpose: int, count: int, X: Any) -> int:
        shift = complex(real, imaginary) if imaginary else real
        block = _columns(X, operator.shape[0], count, type(shift))
        np.copyto(block, operator.solve_shifted(shift, block, bool(transpose)))
        return 0

    multiplier = callback("c3l_multiply", multiply)
    solver = callback("c3l_shifted_solve", solve)

    def set_term(model: Any, term: bytes) -> Any:
        shape = operator.shape
        status = lib.c3l_model_set_operator(model, term, *shape, lib.C3L_HOST, multiplier, ffi.NULL)
        if term == b"A" and hasattr(operator, "solve_shifted"):
            return status or lib.c3l_model_set_solver(model, lib.C3L_HOST, solver, ffi.NULL)
        return status

    return set_term
