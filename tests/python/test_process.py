"""Threads, signals, lifetimes, and other numerical libraries in the same process."""

import ctypes
import gc
import pickle
import random
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import PLANT, A, Q, bound_by_scipy, close, run_python

import c3l
from c3l._library import lib


def job(seed, device="auto"):
    result = c3l.solve(*c3l.example("dense", 6, 3, seed=seed), nats=2, effort=3, device=device)
    with pytest.raises(c3l.InputError, match=f"A is 1 by {seed + 2};"):
        c3l.solve_discrete_lyapunov(np.ones((1, seed + 2)), 1, device=device)
    return result.loss_bound, c3l.Runner(result.agent, seed=seed).run(np.ones((3, 3))).tolist()


@pytest.mark.parametrize("shared", [False, True])
def test_eight_threads_give_the_serial_results(shared):
    device = c3l.Context() if shared else "auto"
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(job, range(32), [device] * 32)) == [job(seed) for seed in range(32)]


def test_threads_share_an_object():
    replay = c3l.Replay(16, 3, classes=2)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: replay.offer(A, [0, 1, 1]), range(400)))
    assert (replay.seen, replay.class_counts.sum()) == (1200, 16)


def test_ctrl_c_stops_a_job_and_other_threads_run_meanwhile():
    horizon = c3l.Horizon(c3l.System(*PLANT), nats=1)

    def interrupt_once_busy():
        while not horizon._session._is_busy:
            time.sleep(0.01)
        time.sleep(0.05)
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_busy).start()
    with pytest.raises(KeyboardInterrupt):
        horizon.advance(10**8)
    signal.signal(signal.SIGINT, previous)
    assert horizon.steps == 0
    horizon.advance(3)
    assert horizon.steps == 3


def test_the_gil_is_released():
    """A worker's call runs no Python, so only a released GIL lets this thread see it under way."""
    context = c3l.Context(threads=1)
    seen = 0
    with ThreadPoolExecutor(1) as pool:
        horizon = c3l.Horizon(c3l.System(*PLANT, device=context), nats=1)
        running = pool.submit(horizon.advance, 20_000)
        while not running.done():
            seen += context._session._is_busy
            time.sleep(0.001)
    assert (horizon.steps, seen > 3) == (20_000, True)


def test_progress_reports_and_cancels():
    phases, doomed = [], []

    def progress(phase, fraction):
        phases.append((phase, fraction))
        doomed.clear()

    context = c3l.Context(progress=progress)
    doomed.append(c3l.System(*PLANT, device=context))
    plant = c3l.example("dense", 40)
    close(c3l.solve(*plant, nats=3, device=context).loss_bound, bound_by_scipy(plant, 3))
    assert phases[-1] == ("modes", 1)
    with pytest.raises(ZeroDivisionError):
        c3l.kalman(*plant, device=c3l.Context(progress=lambda *_: 1 / 0))
    nosy = c3l.Context(progress=lambda *_: nosy.device)
    with pytest.raises(RuntimeError, match="busy"):
        c3l.kalman(*plant, device=nosy)


def family():
    context = c3l.Context()
    result = c3l.solve(*PLANT, nats=1, effort=1, device=context)
    fleet, replay = c3l.Fleet(device=context), c3l.Replay(4, 3, classes=2, device=context)
    fleet.add(*PLANT)
    return [
        (context, lambda it: c3l.solve_discrete_lyapunov(A, Q, device=it)[0, 0]),
        (result.system, lambda it: c3l.Steady(it).loss_prior),
        (result.steady, lambda it: it.solve(nats=2).loss_bound),
        (result, lambda it: it.Psi[0, 0]),
        (result.agent, lambda it: it.loss),
        (c3l.Runner(result.agent), lambda it: it.step([1, 2])[0]),
        (c3l.Horizon(result.system, nats=1, steps=1), lambda it: it.total_loss_bound),
        (fleet, lambda it: it.loss_kalman[0]),
        (fleet.allocate(nats=1), lambda it: it.losses[0]),
        (replay, lambda it: it.score(A, [0, 1, 0])[0]),
    ]


class MallocInfo(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in "abcd"] + [
        (name, ctypes.c_size_t) for name in ("mapped", "f", "g", "in_use", "i", "j")
    ]


def allocated_bytes():
    gc.collect()
    info = ctypes.CFUNCTYPE(MallocInfo)(("mallinfo2", ctypes.CDLL(None)))()
    return info.mapped + info.in_use


def test_objects_freed_in_any_order_neither_crash_nor_leak():
    expected = [use(member) for member, use in family()]

    def free_in_order(seed):
        members = dict(enumerate(family()))
        for index in random.Random(seed).sample(range(10), 10):
            member, use = members.pop(index)
            assert use(member) == expected[index]

    for seed in range(20):
        free_in_order(seed)
    before = allocated_bytes()
    for seed in range(200):
        free_in_order(seed)
    # Any object that leaked would keep its context and workspace, far more than this.
    assert allocated_bytes() - before < 200 * 500


def test_only_agents_and_buffers_pickle():
    for member, _ in family():
        if not isinstance(member, c3l.Agent | c3l.Replay):
            with pytest.raises(TypeError, match="cannot be pickled"):
                pickle.dumps(member)


def test_every_function_of_the_library_is_reachable():
    """But for those that are short for a call on a model."""
    source = "".join(path.read_text() for path in Path(c3l.__file__).parent.glob("*.py"))
    kinds, verbs = re.findall(r'_kind = "(\w+)"', source), re.findall(r'"(\w+)"', source)
    reached = {f"c3l_{kind}_{verb}" for kind in kinds for verb in [*verbs, "destroy", "load"]}
    reached |= {f"c3l_context_{verb}" for verb in [*verbs, "destroy"]}
    reached |= set(re.findall(r"c3l_\w+", source))
    short_forms = re.compile(
        r"c3l_(kalman_\w+|(dare|lyapunov)_solve\w*|system_(create|set_\w+)|\w+_add"
        r"|agent_design_fleet|covariance_transform|dynamics_sample)"
    )
    functions = {name for name in dir(lib) if name.startswith("c3l_")}
    left = {name for name in functions - reached if not short_forms.fullmatch(name)}
    assert left == {
        "c3l_model_set_rounding",
        "c3l_status_describe",
        "c3l_model_set_part",  # for MPI
    }


@pytest.mark.parametrize("order", ["c3l, scipy.linalg, torch", "torch, scipy.linalg, c3l"])
def test_imported_first_or_last(order):
    """bench/python_calls.py tries every order."""
    script = f"""
import {order}
A, C, Q, R = c3l.example("dense", 100)
a = torch.tensor(A)
product = a @ a
X = c3l.solve_discrete_lyapunov(a, Q)
assert abs(X - scipy.linalg.solve_discrete_lyapunov(A, Q)).max() < 1e-9
assert torch.equal(a @ a, product) and abs(product.numpy() - A @ A).max() < 1e-12
print(torch.get_num_threads())"""
    assert run_python("-c", script, OMP_NUM_THREADS="2") in ("1\n", "2\n")
