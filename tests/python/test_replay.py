"""The slot chooser."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import close

import c3l

RANDOM = np.random.default_rng(0)
FEATURES, LABELS = RANDOM.normal(size=(120, 5)), RANDOM.integers(3, size=120)


def entropy_reduction(rows, memory):
    precision = memory.T @ memory + 0.5 * np.eye(5)
    return 1.5 * np.log1p(np.sum(rows * np.linalg.solve(precision, rows.T).T, axis=1))


def test_scores_follow_refreshed_features():
    replay = c3l.Replay(10, 5, classes=3, policy="reservoir", ridge=0.5, raw_features=True)
    assert replay.offer(FEATURES[:8], LABELS[:8]).tolist() == list(range(8))
    memory = FEATURES[:8].copy()
    slots, positions = replay.sample(3)
    memory[slots] = FEATURES[20:23]
    replay.refresh(slots, positions, memory[slots])
    close(replay.score(FEATURES, LABELS, "er"), entropy_reduction(FEATURES, memory))
    close(replay.score_stored("er")[:1], entropy_reduction(memory[:1], memory[1:]))
    assert replay.class_counts.tolist() == np.bincount(LABELS[:8], minlength=3).tolist()
    assert replay.positions.tolist() == [*range(8), -1, -1]
    assert (replay.ridge, replay.raw_features, replay.has_labels) == (0.5, True, True)


def test_single_rows_real_targets_and_empty_batches():
    replay = c3l.Replay(4, 5, outputs=2)
    assert replay.score_stored().shape == (0,)
    assert replay.offer(FEATURES[0], [0.5, 1.5]).tolist() == [0]
    assert replay.offer(FEATURES[:0], np.empty((0, 2))).shape == (0,)
    assert (replay.seen, replay.has_labels, replay.note) == (1, False, b"")
    with pytest.raises(c3l.InputError, match="count is 2"):
        replay.sample(2)


@pytest.mark.parametrize("policy", c3l.POLICIES)
def test_a_pickled_buffer_goes_on_as_the_original(policy):
    weights = np.abs(FEATURES[:60, 0]) if policy == "weighted" else None
    replay = c3l.Replay(12, 5, classes=3, policy=policy, seed=2**64 - 1)
    replay.note = b"cat\0dog"
    replay.offer(FEATURES[:60], LABELS[:60], weights)
    twin = pickle.loads(pickle.dumps(replay))
    first, second = (each.offer(FEATURES[60:], LABELS[60:], weights) for each in (replay, twin))
    assert first.tolist() == second.tolist()
    assert (twin.policy, twin.note, twin.seen) == (policy, b"cat\0dog", 120)


def test_sizes_change_and_features_may_be_left_out():
    replay = c3l.Replay(6, policy="balanced")
    assert replay.offer(None, [0, 0, 0, 0, 2]).tolist() == [0, 1, 2, 3, 4]
    assert (replay.class_counts.tolist(), replay.grows_classes) == ([4, 0, 1], True)
    sources = replay.resize(2, classes=4)
    assert replay.class_counts.tolist() == [1, 0, 1, 0]
    assert replay.positions.tolist() == sources.tolist()
    assert replay.resize(3).tolist() == [0, 1, -1]
    assert c3l.Replay(3, outputs=2, policy="reservoir").offer(None, [0.5, 1.5]).tolist() == [0]
    with pytest.raises(c3l.InputError, match="chooses by features"):
        c3l.Replay(6)


@pytest.fixture(name="data")
def folder_of_test_data(monkeypatch):
    """The statements of "trusted" in NumPy lie beside it."""
    if "C3L_TEST_DATA" not in os.environ:
        pytest.skip("C3L_TEST_DATA is not set")
    folder = Path(os.environ["C3L_TEST_DATA"])
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.syspath_prepend(folder.parent / "reference")
    return folder


def spoilt_stream(data, seed, count):
    """Tasks in turn, with wrong targets and with bursts of near copies."""
    random = np.random.default_rng(seed)
    with np.load(data / "features/fashion_resnet18.npz") as file:
        X, y = file["X"][:, :64].astype(float), file["y"]
    rows = random.permutation(len(y))[:count]
    rows = rows[np.argsort(y[rows] // 2, kind="stable")]
    is_wrong = random.random(len(y)) < 0.2
    labels = np.where(is_wrong, random.integers(10, size=len(y)), y)
    targets = X @ random.normal(size=(64, 2))
    targets += is_wrong[:, None] * random.normal(0, 3 * targets.std(), targets.shape)
    rows = np.repeat(rows, np.where(random.random(count) < 0.01, 20, 1))
    return X[rows] + random.normal(0, 0.02, (len(rows), 64)), labels[rows], targets[rows]


def kept_in_batches(X, y, slots, batch, **settings):
    replay = c3l.Replay(slots, X.shape[1], **settings)
    for first in range(0, len(X), batch):
        replay.offer(X[first : first + batch], y[first : first + batch])
        if first // batch % 50 == 1:
            replay = pickle.loads(pickle.dumps(replay))
    return sorted(replay.positions)


@pytest.mark.parametrize(("seed", "slots"), [(0, 200), (1, 60), (2, 500)])
def test_trusted_keeps_the_rows_of_its_definition(data, seed, slots):
    import trusted
    import trusted_real

    X, labels, targets = spoilt_stream(data, seed, 2000)
    expected = trusted.select(X, labels, slots).tolist()
    real = trusted_real.select(X, targets, max(slots, 200)).tolist()
    for batch in 1, 37, 1000:
        assert kept_in_batches(X, labels, slots, batch) == expected
        assert kept_in_batches(X, targets, max(slots, 200), batch, outputs=2) == real


def test_trusted_follows_refreshes_as_its_definition_does(data):
    import trusted

    X, labels, _ = spoilt_stream(data, 3, 1200)
    replay, reference = c3l.Replay(80, 64), trusted.TrustedHerding(80, 64, 10)
    positions = np.full(80, -1)
    for rows in np.array_split(np.arange(len(X)), 40):
        replay.offer(X[rows], labels[rows])
        for row in rows:
            if (slot := reference.offer(X[row], labels[row])) >= 0:
                positions[slot] = row
        slots, at = replay.sample(10)
        moved = 1.2 * X[at] + 0.1
        replay.refresh(slots, at, moved)
        for slot, x in zip(slots, moved, strict=True):
            reference.refresh(slot, x)
    assert replay.positions.tolist() == positions.tolist()
