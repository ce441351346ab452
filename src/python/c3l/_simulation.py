"""Monte Carlo trials of agents."""

from ._agent import Agent
from ._arrays import Floats, Input, Integers
from ._context import whole
from ._keywords import Keywords
from ._library import lib
from ._model import Dynamics, filter_model
from ._objects import HasArrays, require
from ._state_space import Noise, StateSpace
from ._system import SYSTEM, System, as_system

_SUBSYSTEMS = Keywords("fleet")


class Simulation(HasArrays):
    """A trial of `steps` steps after burn-in, in each of `runs` runs; 0 leaves `runs` to c3l.

    For one system, call `simulate`. For a fleet `agent`, add subsystems in order, as to a `Fleet`.
    """

    _kind = "simulation"

    steps: int
    runs: int
    points: int
    traced: int
    loss: float
    loss_stderr: float
    loss_expected: float
    fingerprint: float
    step: Integers
    step_loss: Floats
    state: Floats
    prediction: Floats

    def __init__(self, agent: Agent, *, steps: int = 0, runs: int = 0, seed: int = 0) -> None:
        require("agent", agent, Agent)
        settings = whole("steps", steps), whole("runs", runs), whole("seed", seed, bits=64)
        self._create(agent._context, lib.c3l_simulation_create, agent._pointer, *settings)

    @_SUBSYSTEMS
    def add(
        self,
        A: Dynamics,
        C: Input | None = None,
        Q: Input | None = None,
        R: Input | None = None,
        *,
        noise: Noise | None = None,
        **terms: Input | None,
    ) -> None:
        """Simulates the agent's next subsystems, given as to `Fleet.add`."""
        model = filter_model(self._session, (A, C, Q, R), noise, _SUBSYSTEMS.split(terms)[0])
        self._session.call(model.passed_to(lib.c3l_simulation_add_model, self._pointer))

    def add_scalars(
        self, a: Input, c: Input, q: Input, r: Input, *, loss_weight: Input | None = None
    ) -> None:
        """The same for `a`, `c`, `q`, `r` and `loss_weight` as `Fleet.add_scalars` takes them."""
        weight = self._session.optional("loss_weight", loss_weight)
        self._call("add_scalars", *self._session.inputs(a=a, c=c, q=q, r=r), weight)


@SYSTEM
def simulate(
    system: System | Input | StateSpace,
    agent: Agent,
    *,
    steps: int = 0,
    runs: int = 0,
    seed: int = 0,
    C: Input | None = None,
    Q: Input | None = None,
    R: Input | None = None,
    noise: Noise | None = None,
    **terms: Input | None,
) -> Simulation:
    """Measures the loss of `agent` on a system, in a `Simulation` of so many `steps` and `runs`.

    `system` is a `System`, or is the first of the arguments that make one. A time-varying agent
    takes its own steps.
    """
    require("agent", agent, Agent)
    device = None if isinstance(system, System) else agent._context
    system = as_system((system, C, Q, R), noise, device, SYSTEM.split(terms)[0])
    simulation = Simulation(agent._on(system._context), steps=steps, runs=runs, seed=seed)
    simulation._call("add_system", system._pointer)
    return simulation
