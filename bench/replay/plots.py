"""Draws the criteria's behaviour with wrong labels, and the rate at which InfoRS admits points.

Writes two SVG files with gnuplot, and prints the figures that they show.
"""

import subprocess
from pathlib import Path

import fashion
import numpy as np
from fashion import EXAMPLES_A_TASK, SLOTS, TASKS, Examples, Kind, Reals
from selection import Policy, batches, examples_at, kept_by, new_parser, offer_batch

SEEDS, WRONG_SHARE = 20, 0.1
CRITERIA = "surprise", "learnability", "mic", "ig", "er", "pg"
FAMILIAR_TASKS = 4
WINDOW, LONG_TASK, LONG_EPOCHS = 100, 2, 5

STYLE = """
set terminal svg size 900,340 font "sans-serif,12" background "white" noenhanced
set border 3; set tics nomirror; set grid ytics lc "#dddddd" lt 1
set linetype 1 lc "#0072b2" lw 2; set linetype 2 lc "#d55e00" lw 2; set linetype 3 lc "#009e73" lw 2
"""


def draw(path: Path, table: Reals, script: str) -> None:
    """The script plots $table."""
    rows = "\n".join(" ".join(f"{value:.5g}" for value in row) for row in table)
    source = f"{STYLE}$table << END\n{rows}\nEND\n{script}"
    picture = subprocess.run(["gnuplot"], input=source.encode(), stdout=subprocess.PIPE, check=True)
    path.write_bytes(picture.stdout)


def ranks(train: Examples, seed: int, criterion: str, eta: float) -> list[Reals]:
    """The percentiles of wrong labels, and of unseen classes, among the other rows' scores.

    The memory is a uniform sample of the first tasks, wrong labels and all.
    """
    stream = fashion.split_stream(train.labels, seed, Kind(wrong_share=WRONG_SHARE))
    familiar = stream.tasks < FAMILIAR_TASKS
    buffer = Policy("reservoir", {"eta": eta}).create(train, seed)
    seen = examples_at(train, stream, np.flatnonzero(familiar))
    buffer.offer(seen.x, seen.labels)
    scores = buffer.score(train.x[stream.rows], stream.labels, criterion)
    familiar[kept_by(buffer)] = False
    unseen = (stream.tasks >= FAMILIAR_TASKS) & ~stream.wrong
    right = np.sort(scores[familiar & ~stream.wrong])
    groups = scores[familiar & stream.wrong], scores[unseen]
    return [100 * np.searchsorted(right, group) / len(right) for group in groups]


def quartiles(train: Examples, criterion: str, eta: float) -> Reals:
    """Of the wrong labels' percentiles, then of the unseen classes', over all seeds."""
    runs = [ranks(train, seed, criterion, eta) for seed in range(SEEDS)]
    pooled = map(np.concatenate, zip(*runs, strict=True))
    return np.concatenate([np.percentile(group, [25, 50, 75]) for group in pooled])


def plot_criteria(train: Examples, path: Path) -> None:
    """A good criterion ranks unseen classes high, and wrong labels lower."""
    cases = [(name, name, 1.0) for name in CRITERIA]
    cases.insert(3, ("mic, eta 3", "mic", 3.0))
    table = np.array([quartiles(train, name, eta) for _, name, eta in cases])
    for (title, _, _), row in zip(cases, table, strict=True):
        print(f"{title:<13} median percentile: wrong label {row[1]:.0f}, unseen class {row[4]:.0f}")
    tics = ", ".join(f'"{title}" {index}' for index, (title, _, _) in enumerate(cases))
    script = f"""
        set title "Where each criterion ranks a row, among familiar rows with the right label"
        set ylabel "percentile: median and quartiles"; set yrange [0:100]; set ytics 25
        set xtics ({tics}) scale 0; set xrange [-0.5:{len(cases) - 0.5}]; set key below; set bars 0
        plot $table using ($0 - 0.12):2:1:3 with yerrorbars lt 2 pt 7 title "wrong label", \\
             $table using ($0 + 0.12):5:4:6 with yerrorbars lt 1 pt 5 title "class not in memory"
    """
    draw(path, table, script)


def admission_rates(policy: Policy, train: Examples) -> Reals:
    """The % of each window's rows that enter the buffer, over streams with the same long task."""
    totals = []
    for seed in range(LONG_TASK, TASKS * SEEDS, TASKS):
        stream = fashion.split_stream(train.labels, seed, Kind(epochs=LONG_EPOCHS))
        buffer, counts = policy.create(train, seed), [0]
        for window in batches(stream, WINDOW):
            offer_batch(buffer, policy, train, stream, window)
            counts.append(buffer.admissions)
        totals.append(counts)
    rates: Reals = 100 * np.diff(np.mean(totals, axis=0)) / WINDOW
    return rates


def plot_admissions(train: Examples, path: Path) -> None:
    """A uniform sample's rate falls as M / n, whatever the stream holds."""
    infors, uniform = (admission_rates(Policy(p), train) for p in ("infors", "reservoir"))
    lengths = [EXAMPLES_A_TASK * (LONG_EPOCHS if t == LONG_TASK else 1) for t in range(TASKS)]
    starts = np.cumsum([0, *lengths[:-1]])
    for start in starts[1:] // WINDOW:
        before, after = infors[start - 5 : start].mean(), infors[start : start + 5].mean()
        print(f"row {start * WINDOW:>5}: infors admits {before:.2f}% before, {after:.2f}% after")
    marks = "\n".join(
        f'set arrow from {start}, graph 0 to {start}, graph 1 nohead dt 2 lc "#777777"\n'
        f'set label "task {task + 1}" at {start}, graph 1 offset 0.5, -0.7'
        for task, start in enumerate(starts)
    )
    script = f"""
        {marks}
        set title "How often a row enters a buffer of {SLOTS}"; set key below
        set xlabel "position in the stream"; set xrange [0:{sum(lengths)}]
        set ylabel "% of rows admitted"; set logscale y; set yrange [0.2:200]
        plot $table using 1:2 with lines lt 1 title "infors", \\
             $table using 1:3 with lines lt 2 title "reservoir"
    """
    middles = WINDOW * (np.arange(len(infors)) + 0.5)
    draw(path, np.column_stack([middles, infors, uniform]), script)


def main() -> None:
    """Both plots use the first draw of the features."""
    parser = new_parser(__doc__)
    images = Path(__file__).resolve().parents[2] / "docs/images"
    parser.add_argument("--out", type=Path, default=images, metavar="FOLDER")
    arguments = parser.parse_args()
    train = fashion.relu_features(fashion.read_images(arguments.data, "train"), 0)
    arguments.out.mkdir(parents=True, exist_ok=True)
    plot_criteria(train, arguments.out / "criteria.svg")
    plot_admissions(train, arguments.out / "admissions.svg")


if __name__ == "__main__":
    main()
