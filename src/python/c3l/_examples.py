"""A made-up fleet and a made-up stream, the same as `c3l example` writes."""

import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats
from ._context import context_for, whole
from ._library import lib


def example_fleet(rows: int = 10000, *, seed: int = 0) -> tuple[Floats, Floats, Floats, Floats]:
    """a, c, q and r of scalar subsystems: sensors of four kinds in turn, from slow to fast."""
    session = context_for("cpu")._session
    a, c, q, r = np.empty((4, whole("rows", rows)))
    session.call(lib.c3l_example_fleet, session.pointer, whole("seed", seed, bits=64), a, c, q, r)
    return a, c, q, r


def example_stream(
    rows: int = 14000, features: int = 32, *, seed: int = 0
) -> tuple[Floats, NDArray[np.int64], Floats]:
    """X, y and sample_weight of five tasks of two classes, the third ten times as long."""
    session = context_for("cpu")._session
    X = np.empty((whole("rows", rows), whole("features", features)))
    y, weights = np.empty((2, rows))
    choice = whole("seed", seed, bits=64)
    session.call(lib.c3l_example_stream, session.pointer, choice, X, y, weights)
    return X, y.astype(np.int64), weights
