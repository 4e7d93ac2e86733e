"""The K-way energy probe, by the literal solver."""

from typing import NamedTuple

import torch
from torch import Tensor

from pcprobe.network.backbone import Backbone
from pcprobe.network.energy import Parts, energy
from pcprobe.network.literal import settle
from pcprobe.network.noise import Noise
from pcprobe.network.settings import Dynamics


class Reading(NamedTuple):
    logits: Tensor
    """(image, class)"""
    settled: Parts
    """(image, class), float64"""
    unsettled: Tensor
    """(image, class), float64: the energy at z = h."""
    movement: Tensor
    """(image, clamp, layer): mean |z* − h| with the label clamped, then the softmax prediction."""


@torch.no_grad()
def clamped(
    network: Backbone,
    images: Tensor,
    forward: list[Tensor],
    classes: Tensor,
    dynamics: Dynamics,
    noise: Noise,
) -> tuple[Parts, Tensor]:
    """Settle each image under one class: its energy, and its movement by layer."""
    clamp = network.one_hot(classes)
    (settled,) = settle(network, images, forward, clamp, dynamics, noise)
    movement = [(z - h).abs().flatten(1).mean(1) for z, h in zip(settled, forward, strict=True)]
    return energy(network, images, settled, clamp, dynamics, forward[0]), torch.stack(movement, 1)


def movement_clamps(labels: Tensor, logits: Tensor) -> tuple[Tensor, Tensor]:
    """Indices that take `Reading.movement`'s two clamps from an (image, class, …) tensor."""
    return torch.arange(len(labels), device=labels.device)[:, None], torch.stack(
        [labels, logits.argmax(1)], 1
    )


class LiteralProbe:
    def __init__(self, network: Backbone, dynamics: Dynamics) -> None:
        self.network, self.dynamics = network, dynamics

    @torch.no_grad()
    def __call__(self, images: Tensor, labels: Tensor, noise: Noise) -> Reading:
        network, dynamics = self.network, self.dynamics
        forward, logits = network.sweep(images)
        columns = []
        for k in range(network.classes):
            classes = torch.full_like(labels, k)
            parts, movement = clamped(network, images, forward, classes, dynamics, noise.fork(k))
            unsettled = energy(network, images, forward, network.one_hot(classes), dynamics, forward[0]).total
            columns.append((*parts, unsettled, movement))
        generative, discriminative, unsettled, movement = (
            torch.stack(column, 1).double() for column in zip(*columns, strict=True)
        )
        return Reading(
            logits, Parts(generative, discriminative), unsettled, movement[movement_clamps(labels, logits)]
        )
