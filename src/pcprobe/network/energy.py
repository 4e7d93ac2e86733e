"""The energy, and the descent that settles it. Both solvers are defined by this module."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from numpy.random import SeedSequence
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


def energy(
    network: Backbone,
    images: Tensor,
    latents: Sequence[Tensor],
    clamp: Tensor,
    dynamics: Dynamics,
    h1: Tensor | None = None,
) -> Parts:
    """Per image: E_gen = Σ d(z_l, G_l(z_l+1)) and E_disc = Σ d(z_l+1, V_l+1(z_l)), with the clamp on top.

    The terms between the image and z1 count only if `dynamics` asks for them. `h1` is V1(x), if known.
    """

    def distance(error: Tensor) -> Tensor:
        units = 1 if dynamics.reduction == "sum" else error[0].numel()
        return error.square().sum(tuple(range(1, error.ndim))) / (2 * units)

    generative = discriminative = clamp.new_zeros(len(clamp))
    for level, (below, above) in enumerate(pairwise([images, *latents, clamp])):
        if level or dynamics.reconstruct_image:
            generative = generative + distance(below - network.down(level - 1, above))
        if dynamics.alpha_disc and (level or dynamics.tie_image):
            predicted = network.up(level, below) if level or h1 is None else h1
            discriminative = discriminative + distance(above - predicted)
    return Parts(dynamics.alpha_gen * generative, dynamics.alpha_disc * discriminative)


Gradient = Callable[[int, list[Tensor], list[Tensor]], Sequence[Tensor]]


def descend(
    start: Sequence[Tensor], gradient: Gradient, dynamics: Dynamics, key: Sequence[int] = ()
) -> list[Tensor]:
    """From rest, m ← momentum·m + gradient(step, z, m); z ← z − step_size·m + noise·N(0, 1).

    The noise is drawn from `key` alone, so it needs no state to resume.
    """
    if dynamics.noise:
        random = torch.Generator(start[0].device).manual_seed(int(SeedSequence(key).generate_state(1)[0]))
    positions = [value.detach().clone() for value in start]
    velocities = [torch.zeros_like(value) for value in positions]
    for step in range(dynamics.steps):
        slopes = gradient(step, positions, velocities)
        for position, velocity, slope in zip(positions, velocities, slopes, strict=True):
            torch.add(slope, velocity, alpha=dynamics.momentum, out=velocity)
            position.sub_(velocity, alpha=dynamics.step_size)
            if dynamics.noise:
                position.add_(
                    position.new_empty(position.shape).normal_(generator=random), alpha=dynamics.noise
                )
    return positions
