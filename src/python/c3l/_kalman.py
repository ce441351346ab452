"""The steady-state Kalman filter."""

from dataclasses import dataclass
from typing import Generic

import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats, Input, Out, matrix_shape
from ._context import Device, context_for
from ._equations import solve_with_verdict
from ._help import section
from ._keywords import Keywords
from ._library import lib
from ._model import Dynamics, filter_model
from ._results import results_of
from ._state_space import Noise

_KEYWORDS = Keywords("kalman", "equation")


@dataclass(frozen=True, eq=False, match_args=False)
class Kalman(Generic[Out]):
    """The filter estimate' = K estimate + L Y' + J Y, or a stack of them: what `kalman` returns."""

    P: Out
    M: Out
    K: Out
    L: Out
    J: Out
    residual: float | Floats
    marginal: bool | NDArray[np.bool_]


Kalman.__doc__ = (Kalman.__doc__ or "") + section(
    "Attributes",
    {
        name: result.description
        for result in results_of("kalman")
        if (name := result.name.removesuffix("_riccati")) in Kalman.__annotations__
    },
)


@_KEYWORDS
def kalman(
    A: Dynamics,
    C: Input | None = None,
    Q: Input | None = None,
    R: Input | None = None,
    *,
    noise: Noise | None = None,
    out: tuple[Out, Out, Out, Out] | tuple[Out, Out, Out, Out, Out] | None = None,
    device: Device = "auto",
    **keywords: Input | None,
) -> Kalman[Out]:
    """The `Kalman` filter of a model, stable or not, given as to `System`.

    Any term may be a stack. `out` is four arrays, for P, M, K and L, or five with J.
    """
    terms, options = _KEYWORDS.split(keywords)
    if out is not None and len(out) not in (4, 5):
        raise TypeError("out must be four arrays, for P, M, K and L, or five with J")
    model = filter_model(context_for(device)._session, (A, C, Q, R), noise, terms)
    d = model.states
    m = matrix_shape(model.terms["C"], vector_is_row=d > 1)[0]
    shapes = [(d, d), (d, d), (d, d), (d, m), (d, m)]
    outs = (None,) * 5 if out is None else (*out, None)[:5]
    solver = lib.c3l_model_solve_kalman
    return Kalman(*solve_with_verdict(solver, model, shapes, outs, device, options))
