"""Dark experience replay (DER++) with a small network, on a stream of Split Fashion-MNIST."""

import gzip
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss, one_hot

from c3l.torch import ReplayBuffer

CLASSES, TASKS, PIXELS, WIDTH = 10, 5, 784, 100
BATCH, SLOTS = 32, 200
LEARNING_RATE, LOGIT_WEIGHT, LABEL_WEIGHT = 0.05, 1.0, 1.0


@dataclass(frozen=True)
class Images:
    pixels: Tensor
    labels: Tensor

    @staticmethod
    def read(folder: Path, part: str) -> "Images":
        def values(name: str, header: int) -> Tensor:
            data = gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes())
            return torch.tensor(np.frombuffer(data, np.uint8, offset=header))

        pixels = values("images-idx3", 16).reshape(-1, PIXELS)
        return Images((pixels / 255 - 0.286) / 0.353, values("labels-idx1", 8).long())


@dataclass(frozen=True)
class Trial:
    policy: str
    repeats: int
    wrong_share: float
    seed: int
    examples: int

    @property
    def long_task(self) -> int:
        return self.seed % TASKS


@dataclass(frozen=True)
class Outcome:
    accuracy: float
    long_task_share: float
    policy_seconds: float
    step_seconds: float


def stream(train: Images, trial: Trial) -> Iterator[tuple[Tensor, Tensor]]:
    """Five tasks of two classes in order, one of them for `repeats` epochs.

    A wrong label is any of the other nine, and the same in every epoch.
    """
    random, errors = np.random.default_rng(trial.seed), np.random.default_rng([trial.seed, TASKS])
    is_wrong = errors.random(len(train.labels)) < trial.wrong_share
    shifts = is_wrong * errors.integers(1, CLASSES, len(is_wrong))
    shown = (train.labels + torch.from_numpy(shifts)) % CLASSES
    for task in range(TASKS):
        pool = np.flatnonzero(train.labels.numpy() // 2 == task)
        chosen = random.choice(pool, trial.examples, replace=False)
        order = np.random.default_rng([trial.seed, task])
        for _ in range(trial.repeats if task == trial.long_task else 1):
            for rows in torch.split(torch.from_numpy(order.permutation(chosen)), BATCH):
                yield train.pixels[rows], shown[rows]


class Learner:
    def __init__(self, policy: str, seed: int) -> None:
        torch.manual_seed(seed)
        self.body = nn.Sequential(
            nn.Linear(PIXELS, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()
        )
        self.head = nn.Linear(WIDTH, CLASSES)
        parameters = [*self.body.parameters(), *self.head.parameters()]
        self.optimizer = torch.optim.SGD(parameters, lr=LEARNING_RATE)
        self.policy, self.policy_seconds = policy, 0.0
        width = CLASSES * WIDTH if policy == "gss" else WIDTH
        self.buffer = ReplayBuffer(SLOTS, width, classes=CLASSES, policy=policy, seed=seed)

    def rows_for_policy(self, features: Tensor, logits: Tensor, labels: Tensor) -> Tensor:
        """GSS compares gradients, here those of the last layer; the others take the features."""
        if self.policy != "gss":
            return features
        errors = logits.softmax(1) - one_hot(labels, CLASSES)
        return (errors[:, :, None] * features[:, None, :]).flatten(1)

    def step(self, inputs: Tensor, labels: Tensor) -> None:
        count = len(inputs)
        past = self.buffer.sample(2 * BATCH) if len(self.buffer) else None
        features = self.body(torch.cat([inputs, past.inputs]) if past else inputs)
        logits = self.head(features)
        losses = cross_entropy(logits[:count], labels, reduction="none")
        loss = losses.mean()
        if past and past.logits is not None:
            # Half of the sample is held to its stored logits, and half to its labels.
            replayed = logits[count:]
            loss = loss + LOGIT_WEIGHT * mse_loss(replayed[::2], past.logits[::2])
            loss = loss + LABEL_WEIGHT * cross_entropy(replayed[1::2], past.labels[1::2])
        self.optimizer.zero_grad()
        torch.autograd.backward(loss)
        self.optimizer.step()

        start = time.process_time()
        all_labels = torch.cat([labels, past.labels]) if past else labels
        rows = self.rows_for_policy(features.detach(), logits.detach(), all_labels)
        if past:
            self.buffer.refresh(past, rows[count:])
        weights = losses if self.policy == "weighted" else None
        self.buffer.offer(inputs, labels, logits[:count], features=rows[:count], weights=weights)
        self.policy_seconds += time.process_time() - start

    def accuracy(self, test: Images) -> float:
        with torch.no_grad():
            guesses = self.head(self.body(test.pixels)).argmax(1)
        return float((guesses == test.labels).float().mean())


def run_trial(trial: Trial, train: Images, test: Images) -> Outcome:
    learner = Learner(trial.policy, trial.seed)
    steps, start = 0, time.process_time()
    for inputs, labels in stream(train, trial):
        learner.step(inputs, labels)
        steps += 1
    seconds, counts = time.process_time() - start, learner.buffer.replay.class_counts
    return Outcome(
        accuracy=learner.accuracy(test),
        long_task_share=int(counts.reshape(TASKS, -1)[trial.long_task].sum()) / SLOTS,
        policy_seconds=learner.policy_seconds / steps,
        step_seconds=seconds / steps,
    )
