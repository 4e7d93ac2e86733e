"""The K-way energy probe, by the literal solver."""

from collections.abc import Callable, Sequence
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


Follow = Callable[[Tensor, Sequence[Tensor]], None]
"""Is shown each state of a settling, the first and the last too: its energy, and each latent's z − h.

Later steps may overwrite those tensors.
"""


def _movement(energy: Energy, state: Sequence[Tensor]) -> Tensor:
    movement = [(z - h).abs().reshape(len(z), -1).mean(1) for z, h in zip(state, energy.start, strict=True)]
    return torch.stack(movement, 1)


@torch.no_grad()
def settled_at(energy: Energy, noise: Noise, steps: Sequence[int]) -> list[tuple[Parts, Tensor]]:
    """After each of these numbers of steps: each image's energy, and its movement by layer."""
    found = {}

    def watch(step: int, state: list[Tensor]) -> None:
        if step in steps:
            found[step] = energy.parts(state), _movement(energy, state)

    watch(energy.dynamics.steps, energy.settle(noise, watch)[-1])
    return [found[step] for step in steps]


def settled(energy: Energy, noise: Noise) -> tuple[Parts, Tensor]:
    return settled_at(energy, noise, [energy.dynamics.steps])[0]


def movement_clamps(labels: Tensor, logits: Tensor) -> tuple[Tensor, Tensor]:
    """Indices that take `Reading.movement`'s two clamps from an (image, class, …) tensor."""
    rows = torch.arange(len(labels), device=labels.device)
    return rows[:, None], torch.stack([labels, logits.argmax(1)], 1)


class LiteralProbe(NamedTuple):
    network: Network
    dynamics: Dynamics

    def __call__(self, images: Tensor, labels: Tensor, noise: Noise) -> Reading:
        return self.at_steps(images, labels, noise, [self.dynamics.steps])[0]

    @torch.no_grad()
    def at_steps(self, images: Tensor, labels: Tensor, noise: Noise, steps: Sequence[int]) -> list[Reading]:
        """A reading after each of these numbers of steps. None is more than the dynamics have."""
        clamp = self.network.one_hot(labels)
        start, logits = starting_point(self.network, self.dynamics, images, clamp)
        labelled = Energy(self.network, self.dynamics, images, start, clamp)
        by_class = []
        for k in range(self.network.classes):
            energy = labelled.under(torch.full_like(labels, k))
            unsettled = energy.parts(energy.start).total
            found = settled_at(energy, noise.fork(k), steps)
            by_class.append([(*parts, unsettled, movement) for parts, movement in found])
        return [gathered(columns, labels, logits, start[-1]) for columns in zip(*by_class, strict=True)]

    @torch.no_grad()
    def follow(self, images: Tensor, classes: Tensor, show: Follow, noise: Noise) -> None:
        """Settle each image under one class."""
        clamp = self.network.one_hot(classes)
        start = starting_point(self.network, self.dynamics, images, clamp)[0]
        energy = Energy(self.network, self.dynamics, images, start, clamp)

        def watch(_step: int, state: list[Tensor]) -> None:
            show(energy.parts(state).total, [z - h for z, h in zip(state, start, strict=True)])

        watch(self.dynamics.steps, energy.settle(noise, watch)[-1])


def gathered(columns: Sequence[Any], labels: Tensor, logits: Tensor, features: Tensor) -> Reading:
    """From each class's two settled energies, unsettled energy and movement."""
    generative, discriminative, unsettled, movement = (
        torch.stack(column, 1).double() for column in zip(*columns, strict=True)
    )
    parts = Parts(generative, discriminative)
    scores = torch.where(logits.isnan(), -parts.total, logits)
    return Reading(logits, parts, unsettled, movement[movement_clamps(labels, scores)], features)
