"""Learns three tasks in turn by dark experience replay (DER++), keeping 60 examples."""

import torch
from torch import nn
from torch.nn.functional import cross_entropy, mse_loss

from c3l.torch import ReplayBuffer

torch.manual_seed(0)
centres = 2 * torch.randn(6, 20)
body, head = nn.Sequential(nn.Linear(20, 32), nn.ReLU()), nn.Linear(32, 6)
optimizer = torch.optim.SGD([*body.parameters(), *head.parameters()], lr=0.03)
buffer = ReplayBuffer(slots=60, width=32, classes=6)

for step in range(150):
    labels = 2 * (step // 50) + torch.randint(2, (16,))
    inputs = centres[labels] + torch.randn(16, 20)
    features = body(inputs)
    logits = head(features)
    loss = cross_entropy(logits, labels)
    if len(buffer):
        past = buffer.sample(16)
        past_features = body(past.inputs)
        past_logits = head(past_features)
        loss = loss + cross_entropy(past_logits, past.labels)
        if past.logits is not None:
            loss = loss + 0.2 * mse_loss(past_logits, past.logits)
        buffer.refresh(past, past_features)
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    optimizer.step()
    buffer.offer(inputs, labels, logits, features=features)

labels = torch.randint(6, (1000,))
guesses = head(body(centres[labels] + torch.randn(1000, 20))).argmax(1)
print(f"Accuracy on all three tasks: {(guesses == labels).float().mean():.0%}")
print("Examples kept of each class:", buffer.replay.class_counts)
