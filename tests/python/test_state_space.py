"""Models of python-control and scipy.signal, wherever a system is taken."""

from types import SimpleNamespace

import control
import numpy as np
import pytest
import reference
import scipy.signal
from support import A, C, Q, R, close

import c3l

B = np.array([[1.0, 0.0], [0.5, 1.0], [0.0, -2.0]])
D = np.array([[0.5, 0.0], [-1.0, 0.25]])
E = np.array([[2.0, 0.5, 0.0], [0.0, 1.5, 0.0], [0.25, 0.0, 1.0]])
DRIFT = A - 1.5 * np.eye(3)
PLAIN = {"A": A, "C": C, "Q": Q, "R": R}
BY_INPUT = PLAIN | {"Q": R, "noise_input": B, "feedthrough": D}

discrete = pytest.mark.parametrize(
    "make",
    [
        lambda *matrices: control.ss(*matrices, 0.1),
        lambda *matrices: control.ss(*matrices, True),
        lambda *matrices: scipy.signal.StateSpace(*matrices, dt=0.1),
        scipy.signal.dlti,
    ],
)
continuous = pytest.mark.parametrize("make", [control.ss, scipy.signal.StateSpace])


def check_everywhere(expected, model, **keywords):
    """The model with these keywords is the `reference` model `expected`, in every call."""
    bound = reference.bound([expected], 1)
    result = c3l.solve(model, nats=1, **keywords)
    close(result.loss_bound, bound)
    close(c3l.Steady(model, **keywords).solve(nats=1).loss_bound, bound)
    close(c3l.kalman(model, **keywords).P, reference.steady_filter(expected)["P"])
    horizon = c3l.Horizon(model, nats=1, steps=3, Sigma0=2, **keywords)
    start = {"Sigma0": 2 * np.eye(len(expected["A"]))}
    close(horizon.total_loss_bound, reference.horizon_bound(expected | start, 1, 3))
    close(c3l.simulate(model, result.agent, steps=9, **keywords).loss_expected, result.agent.loss)

    fleet = c3l.Fleet()
    fleet.add(model, **keywords)
    fleet.add([model, model], **keywords)
    close(fleet.allocate(nats=3).loss_bound, 3 * bound)
    agent = c3l.design_fleet([model, model], nats=1, **keywords).agent
    close(agent.loss_bound, 2 * bound)
    trial = c3l.Simulation(agent, steps=9)
    trial.add(model, **keywords)
    trial.add(model, **keywords)
    close(trial.loss_expected, agent.loss)


@discrete
def test_where_the_noise_enters(make):
    model = make(A, B, C, D)
    check_everywhere(PLAIN, model, Q=Q, R=R)
    check_everywhere(BY_INPUT, model, Q=R, R=R)
    check_everywhere(BY_INPUT | {"Q": 2 * np.eye(2)}, model, Q=2, R=R, noise="input")
    check_everywhere(PLAIN | {"Q": 2 * np.eye(3)}, model, Q=2, R=R, noise="state")
    check_everywhere(
        BY_INPUT | {"cross_covariance": D / 9}, model, Q=R, R=R, cross_covariance=D / 9
    )
    check_everywhere(PLAIN | {"Q": R, "noise_input": C.T}, model, Q=R, R=R, noise_input=C.T)


@continuous
def test_continuous_models(make):
    model = make(DRIFT, B, C, 0 * D)
    expected = PLAIN | {"A": DRIFT, "Q": R, "noise_input": B, "sample_every": 0.5}
    check_everywhere(expected, model, Q=R, R=R, sample_every=0.5)
    with pytest.raises(c3l.InputError, match="continuous time; give sample_every"):
        c3l.System(model, Q=Q, R=R)
    with pytest.raises(c3l.InputError, match="feedthrough"):
        c3l.System(make(DRIFT, B, C, D), Q=R, R=R, sample_every=0.5)


def test_an_open_time_base_must_be_settled():
    model = control.ss(DRIFT, B, C, D, None)
    with pytest.raises(c3l.InputError, match="set dt=True"):
        c3l.System(model, Q=Q, R=R)
    check_everywhere(PLAIN | {"A": DRIFT, "sample_every": 2}, model, Q=Q, R=R, sample_every=2)


def test_a_model_with_a_descriptor():
    model = SimpleNamespace(A=A, B=B, C=C, D=D, E=E, dt=1)
    check_everywhere(BY_INPUT | {"descriptor": E}, model, Q=R, R=R)
    close(c3l.dare(model, Q=Q, R=R).X, scipy.linalg.solve_discrete_are(A, B, Q, R, E))
    with pytest.raises(TypeError, match="has its own descriptor"):
        c3l.System(model, Q=Q, R=R, descriptor=E)


@pytest.mark.parametrize(
    "model",
    [
        control.tf([1, 0.4], [1, -0.9], True),
        scipy.signal.TransferFunction([1, 0.4], [1, -0.9], dt=1),
        scipy.signal.ZerosPolesGain([-0.4], [0.9], 1, dt=1),
    ],
)
def test_transfer_functions(model):
    """The noise is the innovation of this ARMA(1, 1), so the past gives the state exactly."""
    assert abs(c3l.kalman(model, Q=2, R=0).P) < 1e-12
    own = model.to_ss()
    expected = {"A": own.A, "C": own.C, "noise_input": own.B, "feedthrough": own.D}
    check_everywhere(expected | {"Q": np.eye(1) * 2, "R": np.eye(1)}, model, Q=2, R=1)


def test_a_list_of_models_is_a_stack():
    models = [control.ss(A, B, C, 0 * D, 1), scipy.signal.dlti(A / 2, 2 * B, C, D)]
    expected = [BY_INPUT | {"feedthrough": 0 * D}, BY_INPUT | {"A": A / 2, "noise_input": 2 * B}]
    close(c3l.kalman(models, Q=R, R=R).J, [reference.steady_filter(e)["J"] for e in expected])
    with pytest.raises(c3l.InputError, match="must all have a C of one shape"):
        c3l.kalman([models[0], control.ss(A, B, C[:1], 0, 1)], Q=Q, R=1)


def test_regulators_of_models():
    sampled, flowing = control.ss(A, B, C, D, 1), control.ss(A, B, C, D)
    close(c3l.dare(sampled, Q=Q, R=R).K, control.dlqr(sampled, Q, R)[0])
    close(
        c3l.care(flowing, Q=Q, R=R, cross_covariance=B / 9).K, control.lqr(flowing, Q, R, B / 9)[0]
    )
    with pytest.raises(c3l.InputError, match=r"c3l\.care"):
        c3l.dare(scipy.signal.StateSpace(A, B, C, D), Q=Q, R=R)
    with pytest.raises(c3l.InputError, match=r"c3l\.dare"):
        c3l.care(sampled, Q=Q, R=R)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"Q": 2}, c3l.InputError, "Q fits both"),
        ({"sample_every": 1}, c3l.InputError, "already in discrete time"),
        ({"C": C}, TypeError, "Q= and R="),
        ({"feedthrough": D}, TypeError, "has its own feedthrough"),
        ({"noise": "input", "noise_input": B}, TypeError, "has its own noise_input"),
        ({"noise": "state", "noise_input": B}, c3l.InputError, "contradicts"),
        ({"noise": "output"}, c3l.InputError, "noise is 'output'"),
        ({"A": control.frd([1, 2], [1, 2])}, TypeError, "convert it to state space"),
    ],
)
def test_refusals(change, error, message):
    with pytest.raises(error, match=message):
        c3l.System(**{"A": control.ss(A, B, C, D, 1), "Q": R, "R": R} | change)
