"""Times the replay buffers on the CPU against NumPy, more slots and a longer stream.

The contestants take turns in one process, on the same float32 rows. The exit status is 1 if their
scores differ; a missed target is only reported.
"""

import argparse
import ctypes
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy_scores import Features, Labels, Posterior, Reals

from c3l import POLICIES, Context, Replay

ROWS, WIDTH, CLASSES, BATCH = 60_000, 511, 10, 128
SCORING_SLOTS, SCORING_TARGET = 2000, 1.3
INFORS_SLOTS, INFORS_TARGET = 200, 4.0
VOTERS, MOST_OVER_VOTES = 512, 3.0
MANY_SLOTS, MOST_OVER_FEWER_SLOTS = (2000, 20_000), 12.0
SINGLE_ROWS = 10_000  # enough to time a loop whose every row costs the same
GROWTH_ROWS, GROWTH_WIDTH, GROWTH = 20_000, 127, 10
TIME_SLACK, MEMORY_SLACK_KIB = 1.25, 256
AGREEMENT = 1e-9
SETTLE_SECONDS = 0.2  # until the last contestant's threads have stopped spinning

Clock = Callable[[], float]
Contestant = tuple[int, Callable[[], object]]  # how many rows it handles, and how


def draw_rows(count: int, width: int) -> tuple[Features, Labels]:
    """ReLU features of Gaussian classes, the same at every call."""
    random = np.random.default_rng(0)
    centres = random.standard_normal((CLASSES, width), np.float32)
    labels = random.integers(CLASSES, size=count)
    features = random.standard_normal((count, width), np.float32) + centres[labels] / 2
    return np.maximum(features, 0), labels


def new_buffer(policy: str, slots: int, width: int = WIDTH) -> Replay:
    return Replay(slots, width, classes=CLASSES, policy=policy, device="cpu")


def offer_all(buffer: Replay, features: Features, labels: Labels, weighted: bool = False) -> None:
    """In batches, as a training loop would."""
    for start in range(0, len(features), BATCH):
        rows = slice(start, start + BATCH)
        buffer.offer(features[rows], labels[rows], 1.0 + labels[rows] if weighted else None)


def race(contestants: dict[str, Contestant], repeats: int, clock: Clock) -> dict[str, float]:
    """Prints and returns each one's median rows a second."""
    rates: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(repeats):
        for name, (rows, work) in contestants.items():
            time.sleep(SETTLE_SECONDS)
            start = clock()
            work()
            rates[name].append(rows / (clock() - start))
    medians = {name: statistics.median(runs) for name, runs in rates.items()}
    for name, runs in rates.items():
        print(f"  {name:<36} {medians[name]:>9,.0f} rows/s ({min(runs):,.0f} to {max(runs):,.0f})")
    return medians


def verdict(met: bool) -> str:
    """A word that stands out when it is bad."""
    return "met" if met else "MISSED"


def judge(rates: dict[str, float], target: float) -> None:
    """The first contestant against each of the others."""
    ours, *peers = rates
    for peer in peers:
        ratio = rates[ours] / rates[peer]
        print(f"  target {target:g}x {peer}: {ratio:.2f}x ({verdict(ratio >= target)})")


def agree(ours: Reals, theirs: Reals) -> bool:
    """Prints the largest difference, relative to the largest score."""
    difference = float(np.max(np.abs(ours - theirs)) / np.max(np.abs(theirs)))
    print(f"  the scores {'agree to' if difference <= AGREEMENT else 'DIFFER by'} {difference:.1e}")
    return difference <= AGREEMENT


def race_scoring(repeats: int, clock: Clock) -> bool:
    """Neither side's fit of the memory is timed."""
    print(f"\nScoring {ROWS:,} rows of {WIDTH} features against {SCORING_SLOTS:,} stored points")
    features, labels = draw_rows(SCORING_SLOTS + ROWS, WIDTH)
    memory = features[:SCORING_SLOTS], labels[:SCORING_SLOTS]
    rows = features[SCORING_SLOTS:], labels[SCORING_SLOTS:]
    peer = Posterior(*memory, CLASSES)
    buffer = new_buffer("reservoir", SCORING_SLOTS)
    buffer.offer(*memory)
    agreed = agree(buffer.score(*rows), peer.score_batched(*rows))
    contestants: dict[str, Contestant] = {
        "c3l": (ROWS, lambda: buffer.score(*rows)),
        "batched NumPy": (ROWS, lambda: peer.score_batched(*rows)),
    }
    judge(race(contestants, repeats, clock), SCORING_TARGET)
    return agreed


def selecting(policy: str, slots: int, features: Features, labels: Labels) -> Contestant:
    """From an empty buffer on."""
    return len(labels), lambda: offer_all(new_buffer(policy, slots), features, labels)


def judge_cost(rates: dict[str, float], most: float) -> None:
    """The second contestant's time over the first's."""
    cheap, dear = rates.values()
    print(f"  at most {most:g}x the time: {cheap / dear:.2f}x ({verdict(cheap / dear <= most)})")


def race_herding(repeats: int, clock: Clock) -> None:
    """The votes need each batch's products with the window, in float64."""
    print(f"\nHerding over {ROWS:,} rows of {WIDTH} features, {BATCH} a batch")
    features, labels = draw_rows(ROWS, WIDTH)
    window, batch = features[:VOTERS].astype(float), features[-BATCH:].astype(float)
    products = np.empty((BATCH, VOTERS))

    def multiply() -> None:
        for _ in range(ROWS // BATCH):
            np.matmul(batch, window.T, out=products)

    contestants: dict[str, Contestant] = {
        "the GEMM of the votes": (ROWS // BATCH * BATCH, multiply),
        f"trusted, {INFORS_SLOTS} slots": selecting("trusted", INFORS_SLOTS, features, labels),
    }
    judge_cost(race(contestants, repeats, clock), MOST_OVER_VOTES)
    for policy in "trusted", "herding":
        contestants = {
            f"{policy}, {slots:,} slots": selecting(policy, slots, features, labels)
            for slots in MANY_SLOTS
        }
        judge_cost(race(contestants, repeats, clock), MOST_OVER_FEWER_SLOTS)


def race_infors(repeats: int, clock: Clock) -> bool:
    """c3l selects from an empty buffer on; NumPy only scores, against the buffer that results."""
    print(f"\nInfoRS over {ROWS:,} rows of {WIDTH} features, {INFORS_SLOTS} slots, {BATCH} a batch")
    features, labels = draw_rows(ROWS, WIDTH)
    few = features[:SINGLE_ROWS], labels[:SINGLE_ROWS]
    buffer = new_buffer("infors", INFORS_SLOTS)
    offer_all(buffer, features, labels)
    peer = Posterior(features[buffer.positions], labels[buffer.positions], CLASSES)
    ours = buffer.score(*few)
    agreed = [agree(ours, peer.score_singly(*few, dual=dual)) for dual in (False, True)]
    contestants: dict[str, Contestant] = {
        "c3l, updates included": selecting("infors", INFORS_SLOTS, features, labels),
        "NumPy scoring singly": (SINGLE_ROWS, lambda: peer.score_singly(*few, dual=False)),
        "NumPy scoring singly, dual form": (
            SINGLE_ROWS,
            lambda: peer.score_singly(*few, dual=True),
        ),
    }
    judge(race(contestants, repeats, clock), INFORS_TARGET)
    return all(agreed)


def resident_kib() -> int:
    """Of this process's data. Freed pages are given back first, or growth could hide in them."""
    ctypes.CDLL(None).malloc_trim(0)
    _, resident, of_files = map(int, Path("/proc/self/statm").read_text().split()[:3])
    return (resident - of_files) * resource.getpagesize() // 1024


def print_growth(clock: Clock) -> None:
    """Each buffer is measured a tenth of the way through its stream, and at the end."""
    print(
        f"\n{GROWTH_ROWS:,} rows of {GROWTH_WIDTH} features, then {GROWTH} times as many",
        f"(targets: under {GROWTH * TIME_SLACK:g}x the time and {MEMORY_SLACK_KIB} KiB more)",
    )
    row = "  {:<10} {:>8} {:>8} {:>6}  {:>13}  {:>20}  {}".format
    print(row("", "short, s", "long, s", "ratio", "resident, KiB", "checkpoint, bytes", ""))
    features, labels = draw_rows(GROWTH * GROWTH_ROWS, GROWTH_WIDTH)
    # Python's own free lists fill over the first few thousand calls.
    for _ in range(3):
        offer_all(new_buffer("reservoir", INFORS_SLOTS, GROWTH_WIDTH), features, labels)
    for policy in POLICIES:
        marks = []
        buffer, start = new_buffer(policy, INFORS_SLOTS, GROWTH_WIDTH), clock()
        for part in slice(GROWTH_ROWS), slice(GROWTH_ROWS, None):
            offer_all(buffer, features[part], labels[part], policy == "weighted")
            marks.append((clock() - start, resident_kib(), len(buffer.to_bytes())))
        (short, before, saved_before), (long, after, saved_after) = marks
        met = long < GROWTH * TIME_SLACK * short and after - before < MEMORY_SLACK_KIB
        times = f"{short:.3f}", f"{long:.3f}", f"{long / short:.1f}"
        sizes = f"{after - before:+d}", f"{saved_before} to {saved_after}"
        print(row(policy, *times, *sizes, verdict(met)), flush=True)


def main() -> int:
    """Describes the machine, then runs the benchmarks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument(
        "--cpu-time", action="store_true", help="for a busy machine, with OMP_NUM_THREADS=1"
    )
    arguments = parser.parse_args()
    info = Context("cpu").info()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    print(f"{info['blas']}; {info['threads']} threads; NumPy {np.__version__}")
    agreed = [contest(arguments.repeats, clock) for contest in (race_scoring, race_infors)]
    race_herding(arguments.repeats, clock)
    print_growth(clock)
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
