"""Ways to come by a system's matrices."""

import numpy as np

from ._arrays import Floats, Input, matrix_shape
from ._context import Device, context_for, encoded, real, whole
from ._library import lib


def example(
    name: str,
    states: int = 300,
    outputs: int | None = None,
    *,
    seed: int = 0,
    device: Device = "auto",
) -> tuple[Floats, Floats, Floats, Floats]:
    """A, C, Q and R of the paper's "case1" to "case4", or of "dense", "heat" or "chain".

    It has `states` states, and an output for each unless `outputs` says otherwise.
    """
    context = context_for(device)
    session, d = context._session, whole("states", states)
    m = d if outputs is None else whole("outputs", outputs)
    matrices = np.empty((d, d)), np.empty((m, d)), np.empty((d, d)), np.empty((m, m))
    choice = encoded("name", name), whole("seed", seed, bits=64)
    session.call(lib.c3l_example_generate, session.pointer, *choice, *matrices)
    return matrices


def repair_covariance(
    covariance: Input,
    *,
    relative_error: float = 0,
    absolute_error: float = 0,
    device: Device = "auto",
) -> Floats:
    """Removes the asymmetry and negative eigenvalues that lost digits explain.

    Each entry x of `covariance` may be off by `relative_error` |x| + `absolute_error`.
    """
    session = context_for(device)._session
    given = session.input("covariance", covariance)
    out = np.empty((max(matrix_shape(given)),) * 2)
    errors = real("relative_error", relative_error), real("absolute_error", absolute_error)
    session.call(lib.c3l_covariance_repair, session.pointer, b"covariance", given, *errors, out)
    return out
