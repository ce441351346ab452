"""Runs a policy over a Split Fashion-MNIST stream."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import fashion
import numpy as np
from fashion import BATCH, CLASSES, SLOTS, Examples, Stream

from c3l import Replay


@dataclass(frozen=True)
class Policy:
    """A policy of the library's, and any options that are not the defaults."""

    name: str
    options: dict[str, float] = field(default_factory=dict)
    scale: float = 1  # of the rows that it is offered

    def create(self, train: Examples, seed: int) -> Replay:
        """The rows that gss sees are gradients, which need no bias term."""
        width = train.x.shape[1]
        settings: dict[str, Any] = {"policy": self.name, "seed": seed, **self.options}
        if self.name == "gss":
            width, settings["raw_features"] = (width + 1) * CLASSES, True
        return Replay(SLOTS, width, classes=CLASSES, device="cpu", **settings)


def kept_by(buffer: Replay) -> fashion.Integers:
    """The stored points' positions in the stream."""
    return buffer.positions[: buffer.stored]


def examples_at(train: Examples, stream: Stream, positions: slice | fashion.Integers) -> Examples:
    """With the labels that the stream shows."""
    x = train.x[stream.rows[positions]] + train.noises[stream.noises[positions]]
    return Examples(x, stream.labels[positions])


def offer_batch(buffer: Replay, policy: Policy, train: Examples, stream: Stream, at: slice) -> None:
    """The current model, whose loss or gradient two policies need, is ridge on the buffer."""
    batch = examples_at(train, stream, at)
    if policy.name not in ("weighted", "gss"):
        buffer.offer(policy.scale * batch.x, batch.labels)
        return
    x = fashion.with_bias(batch.x)
    model = fashion.fit_ridge(examples_at(train, stream, kept_by(buffer)))
    errors = x @ model - fashion.one_hot(batch.labels)
    if policy.name == "weighted":
        buffer.offer(policy.scale * batch.x, batch.labels, np.vecdot(errors, errors))
    else:
        gradients = policy.scale * errors[:, :, None] * x[:, None, :]
        buffer.offer(gradients.reshape(len(x), -1), batch.labels)


def batches(stream: Stream, size: int = BATCH) -> Iterator[slice]:
    """They pay no heed to where tasks end."""
    return (slice(start, start + size) for start in range(0, len(stream.rows), size))


def select(policy: Policy, train: Examples, stream: Stream, seed: int) -> fashion.Integers:
    """The positions that are in the buffer at the end."""
    buffer = policy.create(train, seed)
    for batch in batches(stream):
        offer_batch(buffer, policy, train, stream, batch)
    return kept_by(buffer)


def new_parser(description: str | None) -> argparse.ArgumentParser:
    """With --data."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data",
        type=Path,
        default=fashion.FOLDER,
        help="the four Fashion-MNIST files; by default those of Debian's dataset-fashion-mnist",
    )
    return parser
