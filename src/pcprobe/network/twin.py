"""`literal` on a float64 copy of the network.

In float32, z − f(z_below) cancels, and a latent that moves by a millionth of its size keeps only a digit of
its error. The papers' rule hardly learns from such errors, but the other rules learn from nothing else.
"""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor

from pcprobe.network.base import Network
from pcprobe.network.noise import Noise
from pcprobe.network.objective import Lesson, Losses
from pcprobe.network.probe import LiteralProbe, Reading
from pcprobe.network.rules import literal_gradients
from pcprobe.network.settings import Dynamics


def twin_of(network: Network) -> Network:
    return copy.deepcopy(network).double()


def precise_gradients(
    network: Network, images: Tensor, labels: Tensor, dynamics: Dynamics, lesson: Lesson
) -> Losses:
    if dynamics.rule in ("papers", "backpropagation") or images.dtype == torch.float64:
        return literal_gradients(network, images, labels, dynamics, lesson)
    twin = twin_of(network)
    pairs = list(zip(network.parameters(), twin.parameters(), strict=True))

    def hand_over() -> None:
        for ours, precise in pairs:
            ours.grad = None if precise.grad is None else precise.grad.to(ours)

    def update() -> None:
        hand_over()
        lesson.update()
        for ours, precise in pairs:
            precise.detach().copy_(ours.detach())

    losses = literal_gradients(twin, images.double(), labels, dynamics, lesson._replace(update=update))
    hand_over()
    for ours, precise in zip(network.buffers(), twin.buffers(), strict=True):
        ours.copy_(precise)
    return losses


class PreciseProbe:
    def __init__(self, network: Network, dynamics: Dynamics) -> None:
        moving = dynamics.rule != "papers" and dynamics.steps
        self.probe = LiteralProbe(twin_of(network) if moving else network, dynamics)

    def __call__(self, images: Tensor, labels: Tensor, noise: Noise) -> Reading:
        return self.at_steps(images, labels, noise, [self.probe.dynamics.steps])[0]

    def at_steps(self, images: Tensor, labels: Tensor, noise: Noise, steps: Sequence[int]) -> list[Reading]:
        readings = self.probe.at_steps(images.to(self.probe.network.like), labels, noise, steps)
        return [
            each._replace(logits=each.logits.to(images), features=each.features.to(images))
            for each in readings
        ]
