"""Train a small predictive coding network in plain torch, then probe it: python examples/probe_network.py

The data are scikit-learn's 8×8 handwritten digits (Alpaydin and Kaynak, UCI).
"""

import torch
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score
from torch import nn

import pcprobe

torch.manual_seed(0)
pixels, digits = load_digits(return_X_y=True)
images, labels = torch.tensor(pixels / 8 - 1, dtype=torch.float32), torch.tensor(digits)
train, test = slice(1000), slice(1000, None)
hidden, output = nn.Sequential(nn.Linear(64, 64), nn.Tanh()), nn.Linear(64, 10)


def start(x):
    """The latents that settling starts from: here one layer, at its feedforward value."""
    return [hidden(x)]


def energy(x, latents, clamp):
    """One value per row: the squared errors of both predictions."""
    (z,) = latents
    return ((z - hidden(x)).square().sum(1) + (clamp - output(z)).square().sum(1)) / 2


# Learn by predictive coding: settle the latent under the label, then let the weights descend the energy.
optimiser = torch.optim.Adam([*hidden.parameters(), *output.parameters()], lr=0.01)
for _ in range(10):
    for x, y in zip(images[train].split(50), labels[train].split(50), strict=True):
        clamp, z = nn.functional.one_hot(y, 10).float(), start(x)[0].detach()
        for _ in range(5):
            (slope,) = torch.autograd.grad(energy(x, [z.requires_grad_()], clamp).sum(), z)
            z = (z - 0.2 * slope).detach()
        optimiser.zero_grad()
        energy(x, [z], clamp).mean().backward()
        optimiser.step()

result = pcprobe.probe(energy, start, images[test], classes=10, steps=30, step_size=0.2, momentum=0.5)

softmax = output(hidden(images[test])).detach().softmax(1).max(1)
for name, prediction, confidence in (
    ("probe", result.prediction, result.margin),
    ("softmax", softmax.indices, softmax.values),
):
    correct = prediction == labels[test]
    print(f"{name:8} accuracy {correct.float().mean():.3f}, AUROC2 {roc_auc_score(correct, confidence):.3f}")
print(f"The latent moved by {result.movement.mean():.3f} on average.")
