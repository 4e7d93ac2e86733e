"""The K-way energy probe, by the literal solver."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from pcprobe.network.base import Network
from pcprobe.network.energy import Energy, Parts, starting_point
from pcprobe.network.noise import Noise
from pcprobe.network.settings import Dynamics


class Reading(NamedTuple):
    logits: Tensor
    """(image, class); NaN for a rule that has none."""
    settled: Parts
    """(image, class), float64"""
    unsettled: Tensor
    """(image, class), float64: the energy at z = h."""
    movement: Tensor
    """(image, clamp, layer): mean |z* − h| under the label, then softmax's class (else the probe's)."""
    features: Tensor
    """The last latent, before settling."""


@torch.no_grad()
def settled(energy: Energy, noise: Noise) -> tuple[Parts, Tensor]:
    """Each image's settled energy, and its movement by layer."""
    (state,) = energy.settle(noise)
    movement = [(z - h).abs().reshape(len(z), -1).mean(1) for z, h in zip(state, energy.start, strict=True)]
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
        clamp, columns = self.network.one_hot(labels), []
        start, logits = starting_point(self.network, self.dynamics, images, clamp)
        labelled = Energy(self.network, self.dynamics, images, start, clamp)
        for k in range(self.network.classes):
            energy = labelled.under(torch.full_like(labels, k))
            parts, movement = settled(energy, noise.fork(k))
            columns.append((*parts, energy.parts(energy.start).total, movement))
        return gathered(columns, labels, logits, start[-1])


def gathered(columns: list[Any], labels: Tensor, logits: Tensor, features: Tensor) -> Reading:
    """From each class's two settled energies, unsettled energy and movement."""
    generative, discriminative, unsettled, movement = (
        torch.stack(column, 1).double() for column in zip(*columns, strict=True)
    )
    parts = Parts(generative, discriminative)
    scores = torch.where(logits.isnan(), -parts.total, logits)
    return Reading(logits, parts, unsettled, movement[movement_clamps(labels, scores)], features)
