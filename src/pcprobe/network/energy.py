"""The energy, and the descent that settles it. Both solvers are defined by this module."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from pcprobe.network.backbone import Backbone
from pcprobe.study.protocol import Dynamics


class Parts(NamedTuple):
    """α_gen·E_gen and α_disc·E_disc."""

    generative: Tensor
    discriminative: Tensor

    @property
    def total(self) -> Tensor:
        return self.generative + self.discriminative


def half_mean_square(error: Tensor, start: int = 1) -> Tensor:
    """d = ½ · mean of error², over the axes from `start` on."""
    return error.square().flatten(start).mean(start) / 2


def energy(network: Backbone, latents: Sequence[Tensor], clamp: Tensor, dynamics: Dynamics) -> Parts:
    """Per image: E_gen = Σ d(z_l, G_l(z_l+1)) and E_disc = Σ d(z_l+1, V_l+1(z_l)), with the clamp on top."""
    generative = discriminative = clamp.new_zeros(len(clamp))
    for level, (below, above) in enumerate(zip(latents, [*latents[1:], clamp], strict=True)):
        generative = generative + half_mean_square(below - network.down(level, above))
        if dynamics.alpha_disc:
            discriminative = discriminative + half_mean_square(above - network.up(level + 1, below))
    return Parts(dynamics.alpha_gen * generative, dynamics.alpha_disc * discriminative)


Gradient = Callable[[int, list[Tensor], list[Tensor]], Sequence[Tensor]]


def descend(start: Sequence[Tensor], gradient: Gradient, dynamics: Dynamics) -> list[Tensor]:
    """From rest, m ← momentum·m + gradient(step, z, m); z ← z − step_size·m."""
    positions = [value.detach().clone() for value in start]
    velocities = [torch.zeros_like(value) for value in positions]
    for step in range(dynamics.steps):
        slopes = gradient(step, positions, velocities)
        for position, velocity, slope in zip(positions, velocities, slopes, strict=True):
            torch.add(slope, velocity, alpha=dynamics.momentum, out=velocity)
            position.sub_(velocity, alpha=dynamics.step_size)
    return positions
