"""Two processes share a stream under gloo, against one that sees it all: two_ranks.py FOLDER"""

import gc
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from torch import nn
from torch.distributed.checkpoint.state_dict import get_model_state_dict, set_model_state_dict

import c3l
from c3l.torch import ReplayBuffer

RANDOM = np.random.default_rng(0)
FEATURES = torch.tensor(RANDOM.normal(size=(240, 5)))
LABELS = torch.tensor(RANDOM.integers(1 + np.arange(240) // 60))


def offer(buffer, rows):
    inputs = {"text": [f"row {row}" for row in rows], "x": FEATURES[rows]}
    return buffer.offer(inputs, LABELS[rows], features=FEATURES[rows])


def train(buffer, alone, start, stop):
    """The ranks' shares differ in size, and one is empty."""
    rank = dist.get_rank()
    for first in range(start, stop, 20):
        rows = torch.arange(first, first + 20)
        cut = first % 7 * 3
        slots = offer(buffer, rows.tensor_split([cut])[rank])
        assert slots.equal(offer(alone, rows).tensor_split([cut])[rank])
        own, each = buffer.sample(4), [alone.sample(4) for _ in range(2)]
        assert own.slots.equal(each[rank].slots)
        buffer.refresh(own, 1.1 * own.inputs["x"])
        for batch in each:
            alone.refresh(batch, 1.1 * batch.inputs["x"])
    assert buffer.replay.to_bytes() == alone.replay.to_bytes()
    held = buffer[:]
    assert held.inputs["text"] == [f"row {row}" for row in held.positions]
    assert held.inputs["x"].equal(FEATURES[held.positions])


def new_model():
    parts = {"head": nn.Linear(5, 4), "memory": ReplayBuffer(16, 5, distributed=True)}
    return nn.parallel.DistributedDataParallel(nn.ModuleDict(parts))


def train_and_resume(rank, folder):
    model, alone = new_model(), ReplayBuffer(16, 5)
    buffer = model.module.memory
    train(buffer, alone, 0, 120)
    with pytest.raises(c3l.InputError, match="the batch has 2 rows"):
        inputs = {"text": "a", "x": FEATURES[: 2 + rank]}
        buffer.offer(inputs, LABELS[:2], features=FEATURES[:2])
    dcp.save(
        {"model": get_model_state_dict(model), "buffer": buffer}, checkpoint_id=folder / "saved"
    )

    model, lone_buffer = new_model(), ReplayBuffer(16, 5, distributed=True)
    state = {"model": get_model_state_dict(model), "buffer": lone_buffer}
    dcp.load(state, checkpoint_id=folder / "saved")
    set_model_state_dict(model, state["model"])
    assert lone_buffer.replay.to_bytes() == alone.replay.to_bytes()
    train(model.module.memory, alone, 120, 240)


def run(rank, folder):
    dist.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
    train_and_resume(rank, folder)
    # A model that outlives its group joins gloo's threads while it holds the GIL, and can hang.
    gc.collect()
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    torch.multiprocessing.start_processes(run, (Path(sys.argv[1]),), 2, start_method="fork")
    print("passed")
