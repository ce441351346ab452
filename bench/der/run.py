"""Races the replay policies under DER++ on Split Fashion-MNIST, and prints Markdown tables.

The images and labels are Zalando Research's (Xiao, Rasul and Vollgraf 2017, MIT licence), as
Debian's dataset-fashion-mnist installs them.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import torch
from learner import Images, Outcome, Trial, run_trial

import c3l

Stream = tuple[int, float]  # the long task's epochs, and the share of wrong labels
Results = dict[tuple[str, Stream], list[Outcome]]

# Without replay, a learner ends by knowing the last task alone, which is a fifth of the test set.
LEAST_SHORT_ACCURACY = 0.35


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--policies", nargs="+", choices=c3l.POLICIES, default=c3l.POLICIES)
    parser.add_argument("--repeats", nargs="+", type=int, default=[1, 10, 30], metavar="R")
    parser.add_argument("--wrong", nargs="+", type=float, default=[0, 0.2], metavar="SHARE")
    parser.add_argument("--seeds", type=int, default=15, help="a multiple of 5 is balanced")
    parser.add_argument("--examples", type=int, default=1000, help="in each task")
    parser.add_argument("--short", action="store_true", help="check that every policy learns")
    arguments = parser.parse_args()
    if arguments.short:
        arguments.repeats, arguments.seeds, arguments.examples = [2], 1, 500
        arguments.wrong = [0]
    return arguments


def percent(values: Sequence[float], sign: str = "") -> str:
    """The mean and its standard error."""
    mean = f"{100 * np.mean(values):{sign}.1f}"
    if len(values) < 2:
        return mean
    return f"{mean} ± {100 * np.std(values, ddof=1) / np.sqrt(len(values)):.1f}"


def print_table(title: str, columns: Sequence[str], rows: dict[str, list[str]]) -> None:
    print(f"\n{title}\n\n| Policy | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for policy, cells in rows.items():
        print(f"| `{policy}` | {' | '.join(cells)} |")


def report(results: Results, policies: Sequence[str], streams: Sequence[Stream]) -> None:
    def table(title: str, values: dict[tuple[str, Stream], list[float]], sign: str = "") -> None:
        shown = dict.fromkeys(policy for policy, _ in values)
        rows = {policy: [percent(values[policy, r], sign) for r in streams] for policy in shown}
        print_table(title, [f"R = {r}, {wrong:.0%} wrong" for r, wrong in streams], rows)

    accuracy = {key: [outcome.accuracy for outcome in runs] for key, runs in results.items()}
    table("Test accuracy, %", accuracy)
    if "trusted" in policies and len(policies) > 1:
        leads = {
            (policy, r): list(np.subtract(accuracy["trusted", r], values))
            for (policy, r), values in accuracy.items()
            if policy != "trusted"
        }
        table("The lead of trusted on the same seeds, points", leads, "+")
    shares = {key: [outcome.long_task_share for outcome in runs] for key, runs in results.items()}
    table("The long task's share of the buffer, %", shares)

    costs = {}
    for policy in policies:
        runs = [outcome for r in streams for outcome in results[policy, r]]
        own, whole = np.mean([(run.policy_seconds, run.step_seconds) for run in runs], axis=0)
        costs[policy] = [f"{1e3 * own:.2f}", f"{1e3 * whole:.2f}"]
    print_table("CPU time of a step, ms", ["Refresh and offer", "Whole step"], costs)


def main() -> None:
    arguments = parse_arguments()
    torch.set_num_threads(1)
    train, test = Images.read(arguments.data, "train"), Images.read(arguments.data, "t10k")
    results: Results = defaultdict(list)
    streams = [(r, wrong) for wrong in arguments.wrong for r in arguments.repeats]
    for seed, (r, wrong), policy in product(range(arguments.seeds), streams, arguments.policies):
        outcome = run_trial(Trial(policy, r, wrong, seed, arguments.examples), train, test)
        results[policy, (r, wrong)].append(outcome)
        if not arguments.short:
            print(f"seed {seed}, R = {r}, {wrong:.0%} wrong, {policy}: {outcome}", file=sys.stderr)
        elif outcome.accuracy < LEAST_SHORT_ACCURACY:
            sys.exit(f"{policy} forgot the earlier tasks: its accuracy is {outcome.accuracy:.1%}")
    report(results, arguments.policies, streams)


if __name__ == "__main__":
    main()
