"""Times a fleet's solve and allocation against NumPy and a loop over SLICOT, in one process.

Each contestant goes from arrays in memory to every subsystem's capacity and the total loss, at half
a nat a state. The exit status is 1 if their answers differ; a missed target is only reported.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from peer_solvers import MOST_DOUBLINGS, VANISHED, slycot_solver

import c3l

Floats = NDArray[np.float64]
Fleet = tuple[Floats, Floats, Floats, Floats]
Answer = tuple[float, Floats]

# States: subsystems, and how many times faster than the faster peer c3l should be.
TARGETS = {1: (10_000_000, 4), 4: (100_000, 60), 8: (30_000, 25), 16: (10_000, 12)}
# SLICOT inverts A, which costs it digits on the worst of so many random matrices.
AGREEMENT = 1e-6


def by_c3l(device: str, fleet: Fleet, nats: float) -> Answer:
    """In a new context each time, so that it reuses no memory."""
    solved = c3l.Fleet(device=c3l.Context(device))
    if fleet[0].ndim == 1:
        solved.add_scalars(*fleet)
    else:
        solved.add(*fleet)
    allocation = solved.allocate(nats=nats)
    return allocation.loss_bound, allocation.nats


def water_fill(kalman_loss: float, variances: Floats, nats: float) -> Answer:
    """Drops the modes under the level until none drops; `variances` has a row a subsystem."""
    heights = np.log(np.maximum(variances, 1e-300))
    active = heights.ravel()
    while True:
        surface = (active.sum() - 2 * nats) / len(active)
        still = active[active > surface]
        if len(still) == len(active):
            break
        active = still
    loss = kalman_loss + float(np.minimum(variances, np.exp(surface)).sum())
    return loss, np.maximum(heights - surface, 0).sum(axis=1) / 2


def by_closed_form(fleet: Fleet, nats: float) -> Answer:
    a, c, q, r = fleet
    decay, squared, seen = (1 - a) * (1 + a), a * a, c * c
    u = decay * r + seen * q
    M = 2 * q * r / (u + np.sqrt(u * u + 4 * squared * seen * q * r))
    P = squared * M + q
    return water_fill(float(M.sum()), (seen * P * P / ((seen * P + r) * decay))[:, None], nats)


def stacked_riccati(A: Floats, C: Floats, Q: Floats, R: Floats) -> Floats:
    d = A.shape[-1]
    power, gain, P = A.mT, C.mT @ np.linalg.solve(R, C), Q
    for _ in range(MOST_DOUBLINGS):
        both = np.linalg.solve(np.eye(d) + gain @ P, np.concatenate((power, gain), axis=2))
        P = P + power.mT @ (P @ both[..., :d])
        doubled = power @ both[..., :d]
        if np.abs(doubled).max() < VANISHED:
            return P
        power, gain = doubled, gain + power @ both[..., d:] @ power.mT
    raise ArithmeticError("the Riccati doubling did not converge")


def stacked_lyapunov(A: Floats, W: Floats) -> Floats:
    for _ in range(MOST_DOUBLINGS):
        W = W + A @ W @ A.mT
        if np.abs(A).max() ** 2 < VANISHED:
            return W
        A = A @ A
    raise ArithmeticError("the Lyapunov doubling did not converge")


def looped(solve: Callable[..., Floats]) -> Callable[..., Floats]:
    return lambda *stacks: np.array(list(map(solve, *stacks)))


def by_equations(
    riccati: Callable[..., Floats], lyapunov: Callable[..., Floats], fleet: Fleet, nats: float
) -> Answer:
    A, C, _, R = fleet
    P = riccati(*fleet)
    CP = C @ P
    learned = CP.mT @ np.linalg.solve(CP @ C.mT + R, CP)
    variances = np.linalg.eigvalsh(lyapunov(A, learned)).astype(np.float64, copy=False)
    return water_fill(float(np.trace(P - learned, axis1=1, axis2=2).sum()), variances, nats)


def random_fleet(count: int, d: int) -> Fleet:
    """Gaussian A of spectral radius 0.5 to 0.95, Gaussian C over sqrt(d), and Q = R = I."""
    rng = np.random.default_rng(d)
    radius = rng.uniform(0.5, 0.95, count)
    if d == 1:
        return (
            radius,
            rng.standard_normal(count),
            rng.uniform(0.5, 2, count),
            rng.uniform(0.5, 2, count),
        )
    A = rng.standard_normal((count, d, d))
    A *= (radius / np.abs(np.linalg.eigvals(A)).max(axis=1))[:, None, None]
    identities = np.tile(np.eye(d), (count, 1, 1))
    return A, rng.standard_normal((count, d, d)) / np.sqrt(d), identities, identities.copy()


def race(contestants: dict[str, Callable[[Fleet, float], Answer]], d: int, repeats: int) -> bool:
    """Prints the medians; the first contestant is c3l. Says whether all agree with it."""
    count, target = TARGETS[d]
    fleet = random_fleet(count, d)
    seconds: dict[str, list[float]] = {name: [] for name in contestants}
    answers = {}
    for _ in range(repeats):
        for name, solve in contestants.items():
            # NumPy's BLAS threads go on spinning for a moment after their last job.
            time.sleep(0.2)
            start = time.perf_counter()
            answers[name] = solve(fleet, count * d / 2)
            seconds[name].append(time.perf_counter() - start)
    ours, *theirs = (statistics.median(times) for times in seconds.values())
    print(f"{count} subsystems of {d} states: median (range) of {repeats} runs")
    gaps = []
    for name, times in seconds.items():
        loss, shares = answers[name]
        gaps.append(
            max(abs(loss / answers["c3l"][0] - 1), np.abs(shares - answers["c3l"][1]).max())
        )
        spread = f"({min(times):.4g} to {max(times):.4g})"
        print(f"  {name:8}{statistics.median(times):9.4g} s {spread:24} differs by {gaps[-1]:.1e}")
    ratio = min(theirs) / ours
    print(
        f"  target {target}x: {ratio:.1f}x ({'met' if ratio >= target else 'MISSED'})", flush=True
    )
    return bool(np.max(gaps) <= AGREEMENT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--states", type=int, nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    ours = partial(by_c3l, arguments.device)
    slicot = slycot_solver()
    of_blocks: dict[str, Callable[[Fleet, float], Answer]] = {
        "c3l": ours,
        "numpy": partial(by_equations, stacked_riccati, stacked_lyapunov),
        "slycot": partial(by_equations, looped(slicot.riccati), looped(slicot.lyapunov)),
    }
    agreed = [
        race(of_blocks if d > 1 else {"c3l": ours, "numpy": by_closed_form}, d, arguments.repeats)
        for d in arguments.states
    ]
    sys.exit(None if all(agreed) else "the answers differ")


if __name__ == "__main__":
    main()
