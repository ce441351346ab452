"""Split Fashion-MNIST, seen through random ReLU features.

The images and labels are Zalando Research's (Xiao, Rasul and Vollgraf 2017, MIT licence), as
Debian's dataset-fashion-mnist installs them.
"""

import gzip
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Integers = NDArray[np.int64]

FOLDER = Path("/usr/share/datasets/fashion-mnist")
PIXELS, PIXEL_MEAN, PIXEL_DEVIATION = 784, 0.286, 0.353
FEATURES, CLASSES, TASKS, EXAMPLES_A_TASK = 128, 10, 5, 2000
SLOTS, BATCH, RIDGE = 200, 128, 0.1
BURST_LENGTH, BURST_NOISE = 100, 0.1


@dataclass(frozen=True)
class Examples:
    """One row of `x` for each label."""

    x: Reals
    labels: Integers

    @cached_property
    def noises(self) -> Reals:
        """What is added to each copy in a burst: BURST_NOISE of each feature's deviation."""
        draws = np.random.default_rng(0).standard_normal((BURST_LENGTH, self.x.shape[1]))
        draws[0] = 0
        noises: Reals = BURST_NOISE * self.x.std(axis=0) * draws
        return noises


@dataclass(frozen=True)
class Kind:
    """What is wrong with a stream."""

    epochs: int = 1  # of the long task
    wrong_share: float = 0
    burst_share: float = 0  # of rows that come BURST_LENGTH times running, with a little noise


@dataclass(frozen=True)
class Stream:
    """Examples in the order that a learner meets them."""

    rows: Integers  # of the training set
    labels: Integers  # as shown, so perhaps wrong
    wrong: NDArray[np.bool_]
    tasks: Integers
    noises: Integers  # a copy's place in its burst, which is 0 for any other row


def read_images(folder: Path, part: str) -> Examples:
    """Standardised pixels; `part` is "train" or "t10k"."""

    def read(name: str, header: int) -> NDArray[np.uint8]:
        content = gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header)

    levels = (np.arange(256) / 255 - PIXEL_MEAN) / PIXEL_DEVIATION
    pixels = read("images-idx3", 16).reshape(-1, PIXELS)
    return Examples(levels[pixels], read("labels-idx1", 8).astype(np.int64))


def relu_features(images: Examples, draw: int) -> Examples:
    """The same `draw` gives the same weights."""
    weights = np.random.default_rng(draw).normal(0, np.sqrt(2 / PIXELS), (PIXELS, FEATURES))
    return Examples(np.maximum(images.x @ weights, 0), images.labels)


def split_stream(labels: Integers, seed: int, kind: Kind) -> Stream:
    """Task (seed mod 5) is the long one. A wrong label stays the same in every epoch."""
    random = np.random.default_rng([seed, 1])
    order = []
    for task in range(TASKS):
        chosen = random.permutation(np.flatnonzero(labels // 2 == task))[:EXAMPLES_A_TASK]
        epochs = kind.epochs if task == seed % TASKS else 1
        order += [random.permutation(chosen) for _ in range(epochs)]
    rows = np.concatenate(order)
    wrong = random.random(len(labels)) < kind.wrong_share
    shown = (labels + wrong * random.integers(1, CLASSES, len(labels))) % CLASSES
    lengths = np.where(random.random(len(rows)) < kind.burst_share, BURST_LENGTH, 1)
    rows = np.repeat(rows, lengths)
    noises = np.concatenate([np.arange(length) for length in lengths])
    return Stream(rows, shown[rows], wrong[rows], labels[rows] // 2, noises)


def with_bias(h: Reals) -> Reals:
    """[h, 1] / sqrt(d + 1), as the library prepares features."""
    x: Reals = np.column_stack([h, np.ones(len(h))]) / np.sqrt(h.shape[1] + 1)
    return x


def one_hot(labels: Integers) -> Reals:
    """One row for each label."""
    return np.eye(CLASSES)[labels]


def fit_ridge(examples: Examples) -> Reals:
    """Weights for prepared features."""
    x = with_bias(examples.x)
    y = one_hot(examples.labels)
    if len(x) < x.shape[1]:
        return (x.T @ np.linalg.solve(x @ x.T + RIDGE * np.eye(len(x)), y)).astype(np.float64)
    return np.linalg.solve(x.T @ x + RIDGE * np.eye(x.shape[1]), x.T @ y).astype(np.float64)


def ridge_accuracy(train: Examples, test: Examples) -> float:
    """In percent."""
    guesses = np.argmax(with_bias(test.x) @ fit_ridge(train), axis=1)
    return 100 * float(np.mean(guesses == test.labels))
