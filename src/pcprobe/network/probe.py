"""The K-way energy probe, by the literal solver."""

from typing import NamedTuple

import torch
from torch import Tensor

from pcprobe.network.base import Network
from pcprobe.network.energy import Energy, Parts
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
    features: Tensor
    """The last latent, before settling."""


@torch.no_grad()
def settled(energy: Energy, noise: Noise) -> tuple[Parts, Tensor]:
    """Each image's settled energy, and its movement by layer."""
    (state,) = energy.settle(noise)
    movement = [(z - h).abs().flatten(1).mean(1) for z, h in zip(state, energy.start, strict=True)]
    return energy.parts(state), torch.stack(movement, 1)


def movement_clamps(labels: Tensor, logits: Tensor) -> tuple[Tensor, Tensor]:
    """Indices that take `Reading.movement`'s two clamps from an (image, class, …) tensor."""
    rows = torch.arange(len(labels), device=labels.device)
    return rows[:, None], torch.stack([labels, logits.argmax(1)], 1)


class LiteralProbe(NamedTuple):
    network: Network
    dynamics: Dynamics

    @torch.no_grad()
    def __call__(self, images: Tensor, labels: Tensor, noise: Noise) -> Reading:
        (forward, logits), columns = self.network.sweep(images), []
        for k in range(self.network.classes):
            clamp = self.network.one_hot(torch.full_like(labels, k))
            energy = Energy(self.network, self.dynamics, images, forward, clamp)
            parts, movement = settled(energy, noise.fork(k))
            columns.append((*parts, energy.parts(forward).total, movement))
        generative, discriminative, unsettled, movement = (
            torch.stack(column, 1).double() for column in zip(*columns, strict=True)
        )
        movement = movement[movement_clamps(labels, logits)]
        return Reading(logits, Parts(generative, discriminative), unsettled, movement, forward[-1])
