"""The least total loss over a finite number of steps."""

from ._agent import Agent
from ._arrays import Input
from ._context import Device, whole
from ._keywords import Keywords
from ._library import lib
from ._objects import Number, Object, in_nats, one_of, options_for
from ._state_space import Noise, StateSpace
from ._system import System, as_system

_KEYWORDS = Keywords("system")


@_KEYWORDS
class Horizon(Object):
    """The bound after `steps` steps at one capacity. A need not be stable if there is a Sigma0.

    `system` is a `System`, or is the first of the arguments that make one.
    """

    _kind = "horizon"
    _shown = ("steps", "capacity_nats", "total_loss_bound", "theorem3")

    steps = Number(int, "How many steps it covers so far.")
    capacity_nats = Number(float, "At every step.")
    total_loss_bound = Number(float, "No agent of this capacity has a lower total loss.")
    total_loss_prior = Number(float, "The total with no capacity.")
    total_loss_kalman = Number(float, "The total with unlimited capacity.")
    theorem3 = Number(bool, "Whether every step passed the test, so an agent reaches the bound.")
    first_failing_step = Number(int, "From 1; 0 if there is none.")
    loss_bound = Number(float, "Of the latest step.")
    loss_prior = Number(float, "Of the latest step.")
    loss_kalman = Number(float, "Of the latest step.")
    water_level = Number(float, "Of the latest step.")
    active_modes = Number(lambda count: int(count) if count > 0 else 0, "Of the latest step.")
    step_theorem3 = Number(lambda passed: passed == 1, "Whether the latest step passed the test.")

    def __init__(
        self,
        system: System | Input | StateSpace,
        C: Input | None = None,
        Q: Input | None = None,
        R: Input | None = None,
        *,
        nats: float | None = None,
        bits: float | None = None,
        steps: int = 0,
        noise: Noise | None = None,
        device: Device | None = None,
        **keywords: Input | None,
    ) -> None:
        terms, options = _KEYWORDS.split(keywords)
        system = as_system((system, C, Q, R), noise, device, terms)
        self.system, self._options = system, options_for(system._context, options)
        capacity = in_nats(*one_of(nats=nats, bits=bits))
        create = lib.c3l_horizon_create
        self._create(system._context, create, system._pointer, capacity, self._options)
        if steps:
            self.advance(steps)

    def advance(self, steps: int = 1) -> None:
        """Goes `steps` further, in memory that does not grow."""
        self._call("advance", whole("steps", steps))

    def design(self) -> Agent:
        """The time-varying agent that reaches the bound so far, if `theorem3` holds."""
        arguments = self.system._pointer, self.capacity_nats, self.steps, self._options
        return Agent._made(self._context, lib.c3l_agent_design_horizon, *arguments)
