"""Learning under a memory budget, on CPUs and NVIDIA GPUs.

>>> result = c3l.solve(A, C, Q, R, nats=100)
>>> result.loss_bound, result.agent

The replay buffer for PyTorch is in `c3l.torch`, and adapters in `c3l.avalanche` and `c3l.torchrl`.
"""

from ._agent import Agent, Runner
from ._capacity import Solution, Steady, solve
from ._context import Context
from ._equations import solve_discrete_are, solve_discrete_lyapunov, solve_discrete_stein
from ._errors import (
    DeviceError,
    Error,
    InaccurateError,
    InputError,
    NoSolutionError,
    OutOfMemoryError,
    UnstableError,
)
from ._examples import example_fleet, example_stream
from ._fleet import Allocation, Fleet, FleetDesign, design_fleet, design_scalars
from ._horizon import Horizon
from ._kalman import Kalman, kalman
from ._library import VERSION as _VERSION
from ._models import example, repair_covariance
from ._objects import OPTIONS
from ._replay import CRITERIA, POLICIES, Replay
from ._simulation import Simulation, simulate
from ._system import System

__version__ = _VERSION
__all__ = [
    "CRITERIA",
    "OPTIONS",
    "POLICIES",
    "Agent",
    "Allocation",
    "Context",
    "DeviceError",
    "Error",
    "Fleet",
    "FleetDesign",
    "Horizon",
    "InaccurateError",
    "InputError",
    "Kalman",
    "NoSolutionError",
    "OutOfMemoryError",
    "Replay",
    "Runner",
    "Simulation",
    "Solution",
    "Steady",
    "System",
    "UnstableError",
    "design_fleet",
    "design_scalars",
    "example",
    "example_fleet",
    "example_stream",
    "kalman",
    "repair_covariance",
    "simulate",
    "solve",
    "solve_discrete_are",
    "solve_discrete_lyapunov",
    "solve_discrete_stein",
]

# Pickles and tracebacks then carry the public names, which outlast the private modules.
for _name in __all__:
    if isinstance(_public := globals()[_name], type):
        _public.__module__ = __name__
del _name, _public
