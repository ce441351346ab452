"""The storage policy within Avalanche, and the writer within TorchRL."""

import warnings

import numpy as np
import pytest
import torch
from torch import nn

import c3l

with warnings.catch_warnings(action="ignore"):
    from avalanche.benchmarks import nc_benchmark
    from avalanche.models import MTSimpleMLP, SimpleMLP
    from avalanche.training import Naive
    from avalanche.training.plugins import EvaluationPlugin, ReplayPlugin
    from tensordict import TensorDict
    from torchrl import data as rl

    from c3l.avalanche import StoragePolicy, last_layer_inputs
    from c3l.torchrl import ReplayWriter

# Those that the two packages raise about themselves.
pytestmark = pytest.mark.filterwarnings("ignore:::(avalanche|torchrl|tensordict)")

RANDOM = np.random.default_rng(0)
LABELS = torch.tensor(RANDOM.integers(6, size=600))
INPUTS = torch.tensor(3 * RANDOM.normal(size=(6, 8))[LABELS] + RANDOM.normal(size=(600, 8))).float()


def trained(storage):
    """The model, after three experiences, and the examples in the order that they came."""
    torch.manual_seed(0)
    data = torch.utils.data.TensorDataset(INPUTS, LABELS)
    data.targets = LABELS.tolist()
    stream = nc_benchmark(data, data, 3, task_labels=False, shuffle=False).train_stream
    model = SimpleMLP(6, 8, 32, drop_rate=0.1)
    strategy = Naive(
        model=model,
        optimizer=torch.optim.SGD(model.parameters(), lr=0.05),
        train_mb_size=16,
        train_epochs=2,
        plugins=[ReplayPlugin(storage.max_size, storage_policy=storage)],
        evaluator=EvaluationPlugin(loggers=[]),
    )
    for experience in stream:
        strategy.train(experience)
    return model, [row[0] for experience in stream for row in experience.dataset]


@pytest.mark.filterwarnings("ignore:No loggers specified")
@pytest.mark.parametrize("policy", ["trusted", "balanced"])
def test_avalanche_replays_what_the_policy_keeps(policy):
    storage = StoragePolicy(30, policy=policy)
    model, seen = trained(storage)
    assert (model.eval()(INPUTS).argmax(1) == LABELS).float().mean() > 0.9
    for size in 30, 12, 20:
        storage.resize(None, size)
        stored = storage.replay.positions[: storage.replay.stored]
        assert all(row[0].equal(seen[at]) for row, at in zip(storage.buffer, stored, strict=True))
        assert np.bincount(list(storage.buffer.targets)).tolist() == [5 if size == 30 else 2] * 6
    storage.resize(None, 0)
    assert len(storage.buffer) == storage.max_size == 0


def test_avalanche_features_come_from_below_each_tasks_head():
    model = MTSimpleMLP(8, 5).eval()
    model.classifier.classifiers["1"] = nn.Linear(5, 2)
    model.classifier.masking = False
    found = last_layer_inputs(model, INPUTS[:9], LABELS[:9] % 2)
    torch.testing.assert_close(found, model.features(INPUTS[:9]))


def transitions(first, stop):
    reward = INPUTS[first:stop, :1] ** 2
    fields = {"observation": INPUTS[first:stop], "step": torch.arange(first, stop)}
    return TensorDict({**fields, "next": {"reward": reward}}, [stop - first])


def new_buffer(storage, sampler):
    return rl.TensorDictReplayBuffer(
        storage=storage(50), sampler=sampler(), writer=ReplayWriter(), batch_size=64
    )


@pytest.mark.parametrize(
    ("storage", "sampler"),
    [
        (rl.LazyTensorStorage, rl.RandomSampler),
        (rl.LazyTensorStorage, rl.SamplerWithoutReplacement),
        (rl.ListStorage, rl.RandomSampler),
    ],
)
def test_torchrl_stores_what_the_policy_keeps(storage, sampler, tmp_path):
    expected = c3l.Replay(50, 8, outputs=1)
    expected.offer(INPUTS, INPUTS[:, 0] ** 2)
    buffer = new_buffer(storage, sampler)
    buffer.extend(transitions(0, 20))
    buffer.extend(transitions(20, 200))
    for item in transitions(200, 260):
        buffer.add(item)
    resumed = new_buffer(storage, sampler)
    if storage is rl.ListStorage:
        resumed.load_state_dict(buffer.state_dict())
    else:
        buffer.dumps(tmp_path)
        resumed.loads(tmp_path)
    for each in buffer, resumed:
        each.extend(transitions(260, 600))
        assert each[:]["step"].tolist() == expected.positions.tolist()
        assert set(each.sample()["step"].tolist()) <= set(expected.positions)
    buffer.empty()
    assert buffer.extend(transitions(0, 2)).tolist() == [0, 1]


def test_torchrl_balances_labels_without_features():
    writer = ReplayWriter(None, lambda batch: batch % 100 // 99, policy="balanced")
    buffer = rl.ReplayBuffer(storage=rl.LazyTensorStorage(8), writer=writer)
    buffer.extend(torch.arange(400))
    assert {99, 199, 299, 399} < set(buffer[:].tolist())
