"""The protocol as a plain eager autograd loop. It shares no code with pcprobe.

It is the baseline of the benchmarks, and an independent answer for the tests. Like the authors' scripts, it
sweeps the encoder twice a step, runs all of it in every evaluation of bPC's energy, and lets every pass move
the BatchNorm statistics.
"""

import json
import sys
import time

import torch
import torch.nn.functional as F
from torch import nn

# Settling steps in training and in the probe, their size, σ, and how many last states train the weights.
SCHEDULES = {
    "stdpc-ce": (13, 13, 0.05, 0, 1),
    "stdpc-mse": (13, 13, 0.05, 0, 1),
    "bpc": (32, 100, 0.05, 0, 1),
    "c5": (50, 50, 0.01, 0.01, 1),
    "c6": (50, 50, 0.01, 0.01, 10),
}


class Plain(nn.Module):
    def __init__(self, condition, c1=32, c2=64, hidden=256, alpha_gen=1e-5):
        super().__init__()
        self.condition, self.alpha_gen = condition, alpha_gen
        self.train_steps, self.probe_steps, self.step_size, self.sigma, self.samples = SCHEDULES[condition]
        self.encoder = nn.ModuleDict(
            {
                "conv1": nn.Conv2d(3, c1, 3, padding=1),
                "bn1": nn.BatchNorm2d(c1),
                "conv2": nn.Conv2d(c1, c2, 3, padding=1),
                "bn2": nn.BatchNorm2d(c2),
                "fc1": nn.Linear(c2 * 64, hidden),
                "fc2": nn.Linear(hidden, 10),
            }
        )
        self.generator = nn.ModuleDict(
            {
                "fc3": nn.Linear(10, hidden),
                "fc2": nn.Linear(hidden, c2 * 64),
                "conv1": nn.Conv2d(c2, c1, 3, padding=1),
            }
        )

    def v(self, n, z):
        if n <= 2:
            return F.max_pool2d(F.gelu(self.encoder[f"bn{n}"](self.encoder[f"conv{n}"](z))), 2)
        return F.gelu(self.encoder.fc1(z.flatten(1))) if n == 3 else self.encoder.fc2(z)

    def forward(self, x):
        h1 = self.v(1, x)
        h2 = self.v(2, h1)
        h3 = self.v(3, h2)
        return [h1, h2, h3], self.v(4, h3)

    def energy(self, x, z, y):
        def d(a, b):
            return 0.5 * ((a - b) ** 2).flatten(1).mean(1)

        g = self.generator
        generative = (
            d(z[0], g.conv1(F.interpolate(z[1], scale_factor=2)))
            + d(z[1], g.fc2(z[2]).view_as(z[1]))
            + d(z[2], g.fc3(y))
        )
        if self.condition != "bpc":
            return generative
        self.v(1, x)
        return self.alpha_gen * generative + sum(
            d(t, self.v(n, s)) for n, s, t in zip((2, 3, 4), z, [*z[1:], y], strict=True)
        )

    def settle(self, x, y, steps, samples=1):
        with torch.no_grad():
            z = [h.clone().requires_grad_() for h in self(x)[0]]
        descent, states = torch.optim.SGD(z, lr=self.step_size, momentum=0.5), []
        for step in range(steps):
            for latent, slope in zip(z, torch.autograd.grad(self.energy(x, z, y).sum(), z), strict=True):
                latent.grad = slope
            descent.step()
            for latent in z if self.sigma else ():
                latent.data += self.sigma * torch.randn_like(latent)
            if step >= steps - samples:
                states.append([latent.detach().clone() for latent in z])
        return states

    def loss(self, x, labels):
        y = F.one_hot(labels, 10).to(x.dtype)
        states = self.settle(x, y, self.train_steps, self.samples)
        h, logits = self(x)
        loss = sum(self.energy(x, z, y).mean() + sum(map(F.mse_loss, h, z)) for z in states) / len(states)
        if self.condition == "bpc":
            return loss
        return loss + (
            0.5 * F.mse_loss(logits, y) if self.condition == "stdpc-mse" else F.cross_entropy(logits, labels)
        )

    def probe(self, x, k):
        y = F.one_hot(torch.full((len(x),), k), 10).to(x)
        (z,) = self.settle(x, y, self.probe_steps)
        with torch.no_grad():
            return self.energy(x, z, y)


def main(condition, work, batch, repeats, device):
    """Print the median seconds per training step, or per image probed. A GPU keeps torch's defaults."""
    torch.set_num_threads(1)
    model = Plain(condition).train(work == "train").to(device)
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4, weight_decay=1e-4)
    x, labels, times = torch.randn(batch, 3, 32, 32).to(device), torch.arange(batch).to(device) % 10, []
    clock = time.process_time if device == "cpu" else time.perf_counter
    for k in range(repeats):
        began = clock()
        if work == "train":
            optimiser.zero_grad()
            model.loss(x, labels).backward()
            optimiser.step()
        else:
            model.probe(x, k)
        torch.get_device_module(device).synchronize()
        times.append(clock() - began)
    # The probe's ten classes cost the same, so they need not all be timed.
    print(json.dumps(torch.tensor(times).median().item() * (1 if work == "train" else 10 / batch)))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]), sys.argv[5])
