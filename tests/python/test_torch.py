"""The replay buffer for PyTorch."""

import copy
import io
import pickle

import pytest
import torch
from support import run_python
from test_replay import FEATURES, LABELS
from torch import nn
from torch.utils.data import DataLoader

import c3l
from c3l.torch import ReplayBuffer


def saved(module):
    file = io.BytesIO()
    torch.save(module.state_dict(), file)
    return file.getvalue()


def feed(buffer, start, stop):
    """Each example's inputs and logits spell out its position."""
    for first in range(start, stop, 20):
        rows = torch.arange(first, first + 20)
        inputs = rows.to(torch.uint8)[:, None, None].expand(-1, 2, 2)
        logits = rows[:, None] * torch.ones(3, requires_grad=True)
        features = torch.tensor(FEATURES, requires_grad=True)[rows].bfloat16()
        weights = rows + 1.0 if buffer.replay.policy == "weighted" else None
        buffer.offer(inputs, torch.tensor(LABELS)[rows], logits, features=features, weights=weights)
        batch = buffer.sample(4)
        buffer.refresh(batch, torch.tensor(FEATURES)[batch.positions] * 1.1)
    return buffer


@pytest.mark.parametrize("policy", c3l.POLICIES)
def test_the_payload_follows_the_slots(policy):
    buffer = feed(ReplayBuffer(12, 5, classes=3, policy=policy), 0, 120)
    batch = buffer.sample(100)
    assert sorted(batch.slots.tolist()) == list(range(len(buffer))) == list(range(12))
    assert batch.positions.tolist() == buffer.replay.positions[batch.slots].tolist()
    # GSS needs a row at an obtuse angle to ten stored ones, which this stream lacks.
    assert batch.positions.max() >= 12 or policy == "gss"
    assert batch.inputs[:, 1, 1].tolist() == batch.logits[:, 2].tolist() == batch.positions.tolist()
    assert batch.labels.tolist() == LABELS[batch.positions].tolist()
    assert (batch.inputs.dtype, batch.logits.requires_grad) == (torch.uint8, False)


def through_a_file(buffer):
    file, loaded = io.BytesIO(), ReplayBuffer(12, 5, classes=3, seed=9)
    torch.save(buffer.state_dict(), file)
    loaded.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    return loaded


@pytest.mark.parametrize("pause", [0, 60])
@pytest.mark.parametrize(
    "clone", [through_a_file, copy.deepcopy, lambda buffer: pickle.loads(pickle.dumps(buffer))]
)
def test_a_resumed_run_equals_an_unbroken_one(clone, pause):
    unbroken = feed(ReplayBuffer(12, 5, classes=3), 0, pause)
    resumed = clone(unbroken)
    first, second = (feed(buffer, pause, 120).sample(8) for buffer in (unbroken, resumed))
    assert all(map(torch.equal, vars(first).values(), vars(second).values()))


def test_a_refused_call_changes_nothing():
    buffer = feed(ReplayBuffer(12, 5, classes=3), 0, 40)
    before = saved(buffer)
    good = {
        "inputs": torch.zeros(2, 2, 2, dtype=torch.uint8),
        "labels": torch.tensor([0, 1]),
        "logits": torch.zeros(2, 3),
        "features": torch.ones(2, 5),
    }
    for name, value, message in [
        ("inputs", torch.zeros(2, 2, 2), "inputs has rows of torch.float32"),
        ("inputs", object(), "inputs is a object"),
        ("inputs", ["a", "b"], "inputs has a list"),
        ("inputs", {"x": torch.zeros(2)}, "inputs is a dict"),
        ("inputs", torch.zeros(2, 4, dtype=torch.uint8), r"of shape \(4,\)"),
        ("logits", torch.zeros(3, 3), r"logits has shape \(3, 3\)"),
        ("logits", torch.zeros(2, 3, device="meta"), "logits has rows of .* on meta"),
        ("logits", None, "logits must be given"),
        ("labels", torch.tensor([0, 3]), "label"),
        ("features", torch.full((2, 5), torch.nan), "features"),
        ("features", torch.ones(2, 6), "features has 6"),
    ]:
        with pytest.raises((c3l.InputError, TypeError), match=message):
            buffer.offer(**good | {name: value})
    checkpoint, *rest = buffer.get_extra_state()
    for state, message in [
        (ReplayBuffer(13, 5, classes=3).state_dict(), "slots=13"),
        (ReplayBuffer(12, 5, classes=4).state_dict(), "outputs=4"),
        ({"replay": checkpoint}, "12 rows of inputs"),
        ({"_extra_state": (checkpoint[:-1], *rest)}, "checkpoint"),
    ]:
        with pytest.raises(c3l.InputError, match=message):
            buffer.load_state_dict(state)
    assert saved(buffer) == before
    with pytest.raises(c3l.InputError, match="empty"):
        ReplayBuffer(12, 5, classes=3).sample(1)


def feed_records(buffer, start, stop):
    """Every field spells out the position. Rows lengthen, and the head and the classes grow."""
    for first in range(start, stop, 20):
        rows, task = torch.arange(first, first + 20), first // 40
        inputs = {
            "text": [f"row {row}" for row in rows],
            "tokens": rows[:, None].repeat(1, 2 + first % 3),
            "more": ([torch.full((row % 4,), row) for row in rows], rows.numpy()),
            "task": task,
        }
        labels = torch.tensor(LABELS)[rows] % (task + 1)
        logits = 1.0 + rows[:, None].repeat(1, task + 1)
        buffer.offer(inputs, labels, logits, features=torch.tensor(FEATURES)[rows])
    return buffer


def check_records(batch):
    inputs = batch.inputs
    for i, row in enumerate(batch.positions.tolist()):
        length, task = 2 + row // 20 * 20 % 3, row // 40
        assert (inputs["text"][i], inputs["more"][1][i], inputs["task"][i]) == (
            f"row {row}",
            row,
            task,
        )
        assert inputs["more"][0][i].tolist() == [row] * (row % 4)
        assert inputs["tokens"][i].tolist() == [row] * length + [0] * (
            inputs["tokens"].shape[1] - length
        )
        assert batch.input_shapes["tokens"][i].tolist() == [length]
        assert batch.logits[i][batch.logit_mask[i]].tolist() == [row + 1] * (task + 1)
        assert batch.logits[i].sum() == (row + 1) * (task + 1)


def test_any_payload_through_growth_resizing_and_a_models_checkpoint():
    model = nn.ModuleDict({"memory": feed_records(ReplayBuffer(30, 5), 0, 80)})
    model.memory.resize(16)
    resumed = nn.ModuleDict({"memory": ReplayBuffer(30, 5)})
    resumed.load_state_dict(torch.load(io.BytesIO(saved(model))))
    for each in model, resumed:
        each.memory.resize(24)
        check_records(feed_records(each.memory, 80, 120).sample(24))
        assert each.memory[:].positions.min() < 40 < 80 <= each.memory[:].positions.max()
    assert resumed.memory.replay.to_bytes() == model.memory.replay.to_bytes()
    check_records(resumed.memory[torch.tensor([3, -1])])
    with pytest.raises(c3l.InputError, match=r"the first one's inputs\['text'\]"):
        model.memory.offer({"text": "a"}, [0], torch.zeros(1, 3), features=torch.zeros(1, 5))


def test_stored_objects_are_copies():
    buffer, rows = ReplayBuffer(2, policy="reservoir"), [[1], [torch.zeros(3)]]
    buffer.offer(rows, [0, 1])
    rows[0].append(2)
    buffer[1][0][0].add_(1)
    assert (buffer[0][0], buffer[1][0][0].sum()) == ([1], 0)


def test_a_list_is_rows_or_fields_but_never_a_guess():
    buffer = ReplayBuffer(9, policy="balanced")
    for inputs, message in [
        ([torch.zeros(2), torch.ones(2)], "rows or its fields"),
        ([{"x": torch.zeros(2, 3)}, ("a", "b")], "rows or its fields"),
        (["a", "b", "c"], "inputs has 3 entries"),
        ((torch.zeros(2), torch.zeros(3), 1), r"inputs\[1\] has shape"),
    ]:
        with pytest.raises(c3l.InputError, match=message):
            buffer.offer(inputs, [0, 1])
    zipped = ReplayBuffer(9, policy="balanced")
    zipped.offer(((4, 5), (torch.ones(1), torch.ones(3))), [0, 1])
    assert (zipped[1][0][0], len(zipped[1][0][1])) == (5, 3)
    buffer.offer([torch.zeros(3), torch.ones(3)], [0, 1, 1])
    buffer.offer([torch.zeros(2), torch.ones(2)], [0, 1])
    assert [field.tolist() for field in buffer[:].inputs] == [[0] * 5, [1] * 5]


def test_it_is_a_data_set():
    buffer = ReplayBuffer(9, policy="reservoir")
    buffer.offer(torch.arange(3), [0, 1, 1], torch.ones(3, 2))
    buffer.offer(torch.arange(3, 5), [2, 2], torch.ones(2, 3))
    assert [(x.item(), len(logits)) for x, _, logits in buffer] == list(enumerate([2, 2, 2, 3, 3]))
    for workers in 0, 1:
        ((inputs, labels, logits),) = DataLoader(buffer, batch_size=8, num_workers=workers)
        assert (inputs.tolist(), labels.tolist()) == ([0, 1, 2, 3, 4], [0, 1, 1, 2, 2])
        assert logits.sum(1).tolist() == [2, 2, 2, 3, 3]


@pytest.mark.parametrize("rows_before", [0, 40])
def test_examples_move_with_their_model_but_keep_their_precision(rows_before):
    model = nn.ModuleDict({"memory": feed_records(ReplayBuffer(12, 5), 0, rows_before)})
    batch = feed_records(model.to("meta").half().memory, rows_before, 80).sample(12)
    assert all(tensor.is_meta for tensor in (batch.logits, *batch.inputs["more"][0]))
    assert (batch.logits.dtype, batch.slots.is_cpu) == (torch.float32, True)


def test_what_version_0_1_saved_goes_on_with_its_own_policy():
    old = feed(ReplayBuffer(12, 5, classes=3, policy="infors"), 0, 60)
    rows = old[:]
    state = {"replay": old.get_extra_state()[0], "inputs": rows.inputs, "labels": rows.labels}
    state["logits"] = rows.logits
    loaded, unpickled = ReplayBuffer(12, 5, classes=3), ReplayBuffer.__new__(ReplayBuffer)
    loaded.load_state_dict(state)
    unpickled.__setstate__(state)
    expected = feed(old, 60, 120)[:].inputs
    assert all(feed(new, 60, 120)[:].inputs.equal(expected) for new in (loaded, unpickled))
    with pytest.raises(c3l.InputError, match="policy='infors'"):
        ReplayBuffer(12, 5, classes=3, policy="trusted").load_state_dict(state)


def test_two_processes_hold_one_buffer_and_resume_it(tmp_path):
    assert run_python("two_ranks.py", tmp_path, GLOO_SOCKET_IFNAME="lo") == "passed\n"
