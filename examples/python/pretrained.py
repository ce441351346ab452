"""Learns Fashion-MNIST two classes at a time from a frozen network, keeping 100 examples.

A fifth of the labels are wrong. The images are Zalando Research's, as Debian's
dataset-fashion-mnist installs them.
"""

import argparse
import gzip
from pathlib import Path

import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, interpolate, layer_norm

from c3l.torch import ReplayBuffer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="timm/resnet18.a1_in1k", help="a hub name, or a folder")
parser.add_argument("--data", type=Path, default="/usr/share/datasets/fashion-mnist")
parser.add_argument("--policy", default="trusted")
arguments = parser.parse_args()

source = "local-dir" if Path(arguments.model).is_dir() else "hf-hub"
body = timm.create_model(f"{source}:{arguments.model}", pretrained=True, num_classes=0).eval()


def read(name: str, header: int) -> Tensor:
    data = gzip.decompress((arguments.data / f"{name}-ubyte.gz").read_bytes())
    return torch.frombuffer(bytearray(data), dtype=torch.uint8, offset=header)


def examples(part: str, count: int) -> tuple[Tensor, Tensor]:
    images = read(f"{part}-images-idx3", 16).view(-1, 1, 28, 28)[:count]
    images = interpolate(images / 127.5 - 1, 64, mode="bilinear").expand(-1, 3, -1, -1)
    with torch.no_grad():
        features = torch.cat([body(batch) for batch in images.split(64)])
    return layer_norm(features, features.shape[1:]), read(f"{part}-labels-idx1", 8)[:count].long()


torch.manual_seed(0)
(features, truth), (test_features, test_labels) = examples("train", 1500), examples("t10k", 500)
labels = torch.where(
    torch.rand(len(truth)) < 0.2, (truth + torch.randint_like(truth, 1, 10)) % 10, truth
)

head = nn.Linear(features.shape[1], 10)
optimizer = torch.optim.SGD(head.parameters(), lr=0.01)
buffer = ReplayBuffer(slots=100, width=features.shape[1], policy=arguments.policy)

for task in range(5):
    for rows in torch.nonzero(truth // 2 == task)[:, 0].split(10):
        x, y = features[rows], labels[rows]
        buffer.offer(x, y, features=x)
        past = buffer.sample(50)
        loss = cross_entropy(head(torch.cat([x, past.inputs])), torch.cat([y, past.labels]))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    known = test_labels // 2 <= task
    right = head(test_features[known]).argmax(1) == test_labels[known]
    print(f"After task {task + 1}: {right.float().mean():.0%} right on the classes so far")
