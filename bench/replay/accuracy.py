"""How well each policy's buffer stands in for a stream of ten classes, in five tasks.

Prints Markdown tables of the test accuracy of ridge regression on the final buffer. The exit status
is 1 if `trusted`, or a policy's indifference to the features' scale, misses its target.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import fashion
import numpy as np
from fashion import Examples, Kind, Reals
from selection import Policy, examples_at, new_parser, select

import c3l

KINDS = {
    "Balanced": Kind(),
    "20% wrong": Kind(wrong_share=0.2),
    "Long task": Kind(epochs=30),
    "Long task, 20% wrong": Kind(epochs=30, wrong_share=0.2),
    "Bursts": Kind(burst_share=0.02),
}
SCALES = 0.01, 100
SCALED_AS_PUBLISHED = "infors", "weighted"
MOST_BEHIND, LEAST_MEAN_LEAD, MOST_MOVE = 1.5, 2.0, 8.0


@dataclass(frozen=True)
class Data:
    train: Examples
    test: Examples


def read_features(path: Path) -> Data:
    with np.load(path) as file:
        parts = [Examples(file[f"X{end}"].astype(float), file[f"y{end}"]) for end in ("", "_test")]
    return Data(*parts)


def random_features(folder: Path) -> Data:
    images = (fashion.read_images(folder, part) for part in ("train", "t10k"))
    return Data(*(fashion.relu_features(part, 0) for part in images))


def accuracies(data: Data, policy: str, kind: Kind, seeds: int, scale: float = 1) -> Reals:
    """One for each seed. The scale changes what the policy sees, and never the learner."""
    found = []
    for seed in range(seeds):
        stream = fashion.split_stream(data.train.labels, seed, kind)
        kept = select(Policy(policy, scale=scale), data.train, stream, seed)
        found.append(fashion.ridge_accuracy(examples_at(data.train, stream, kept), data.test))
    return np.array(found)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row("Policy", *titles)
    print("|---" * (1 + len(titles)) + "|")


def with_error(values: Reals) -> str:
    return f"{values.mean():.1f} ± {values.std(ddof=1) / np.sqrt(len(values)):.1f}"


def compare_streams(data: Data, policies: list[str], seeds: int) -> bool:
    print_header(*KINDS)
    means = {}
    for policy in policies:
        row = [accuracies(data, policy, kind, seeds) for kind in KINDS.values()]
        print_row(f"`{policy}`", *map(with_error, row))
        means[policy] = np.mean(row, axis=1)
    if "trusted" not in means or len(means) == 1:
        return True
    leads = means.pop("trusted") - np.max(list(means.values()), axis=0)
    print_row("Lead of `trusted`", *(f"{lead:+.1f}" for lead in leads))
    print(f"\nIts lead is {leads.mean():+.1f} on average, and {leads.min():+.1f} at worst.")
    return bool(leads.min() >= -MOST_BEHIND and leads.mean() > LEAST_MEAN_LEAD)


def compare_scales(data: Data, policies: list[str], seeds: int) -> bool:
    print_header(*(f"Balanced, features times {scale:g}" for scale in SCALES))
    met = True
    for policy in policies:
        small, large = (accuracies(data, policy, Kind(), seeds, scale) for scale in SCALES)
        print_row(f"`{policy}`", with_error(small), with_error(large))
        met &= policy in SCALED_AS_PUBLISHED or abs(small.mean() - large.mean()) <= MOST_MOVE
    return met


def main() -> int:
    parser = new_parser(__doc__)
    parser.add_argument(
        "--features",
        type=Path,
        help="an .npz with X, y, X_test and y_test; by default random ReLUs of Fashion-MNIST",
    )
    parser.add_argument("--seeds", type=int, default=5, help="a multiple of 5")
    parser.add_argument("--policies", nargs="+", choices=c3l.POLICIES, default=c3l.POLICIES)
    arguments = parser.parse_args()
    if arguments.seeds < 1 or arguments.seeds % fashion.TASKS:
        parser.error("--seeds must be a positive multiple of 5")
    path = arguments.features
    data = read_features(path) if path else random_features(arguments.data)
    print(f"All the examples give {fashion.ridge_accuracy(data.train, data.test):.1f}")
    met = [
        compare(data, arguments.policies, arguments.seeds)
        for compare in (compare_streams, compare_scales)
    ]
    print("\nThe targets are", "met" if all(met) else "MISSED")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
