"""The energy, and the descent that settles it. Both solvers are defined by this module."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from pcprobe.network.base import Network
from pcprobe.network.noise import Noise
from pcprobe.network.settings import Descent, Dynamics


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


class Energy(NamedTuple):
    """A batch's energy as a function of its latents. Settling it by autograd is the `literal` solver."""

    network: Network
    dynamics: Dynamics
    images: Tensor
    start: Sequence[Tensor]
    """The feedforward latents h."""
    clamp: Tensor

    def distance(self, error: Tensor) -> Tensor:
        units = 1 if self.dynamics.reduction == "sum" else error[0].numel()
        return error.square().sum(tuple(range(1, error.ndim))) / (2 * units)

    def terms(self, latents: Sequence[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        """Per image, from the bottom up: each d(z_l, G_l(z_l+1)), and each d(z_l+1, V_l+1(z_l))."""
        network, dynamics, generative, discriminative = self.network, self.dynamics, [], []
        for level, (below, above) in enumerate(pairwise([self.images, *latents, self.clamp])):
            if level or dynamics.reconstruct_image:
                generative.append(self.distance(below - network.down[level](above)))
            if dynamics.alpha_disc and (level or dynamics.tie_image):
                predicted = network.up[level](below) if level else self.start[0]
                discriminative.append(self.distance(above - predicted))
        return generative, discriminative

    def parts(self, latents: Sequence[Tensor]) -> Parts:
        zero = self.clamp.new_zeros(len(self.clamp))
        generative, discriminative = (sum(each, zero) for each in self.terms(latents))
        return Parts(self.dynamics.alpha_gen * generative, self.dynamics.alpha_disc * discriminative)

    @torch.enable_grad()
    def slopes(self, latents: Sequence[Tensor]) -> Sequence[Tensor]:
        """The gradient, at each layer, of the energy summed over the batch."""
        leaves = [latent.detach().requires_grad_() for latent in latents]
        return torch.autograd.grad(self.parts(leaves).total.sum(), leaves)

    def settle(self, noise: Noise | None = None) -> list[list[Tensor]]:
        """The last `dynamics.samples` states."""
        return last_states(self.start, lambda _step, z, _m: self.slopes(z), self.dynamics, noise)


Gradient = Callable[[int, list[Tensor], list[Tensor]], Sequence[Tensor]]


def last_states(
    start: Sequence[Tensor], gradient: Gradient, dynamics: Descent, noise: Noise | None = None
) -> list[list[Tensor]]:
    """From rest, m ← momentum·m + gradient(step, z, m); z ← z − step_size·m + σ·N(0, 1).

    Returns the last `dynamics.samples` states. Without `noise`, σ is 0 whatever `dynamics` says.
    """
    positions = [value.detach().clone() for value in start]
    velocities = [torch.zeros_like(value) for value in positions]
    kicks = [noise.increments(*each) for each in enumerate(positions)] if noise and dynamics.noise else []
    states = []
    for step in range(dynamics.steps):
        if step > dynamics.steps - dynamics.samples:
            states.append([position.clone() for position in positions])
        slopes = gradient(step, positions, velocities)
        for position, velocity, slope in zip(positions, velocities, slopes, strict=True):
            torch.add(slope, velocity, alpha=dynamics.momentum, out=velocity)
            position.sub_(velocity, alpha=dynamics.step_size)
        for position, kick in zip(positions, kicks, strict=False):
            position.add_(next(kick), alpha=dynamics.noise)
    return [*states, positions]


def descend(start: Sequence[Tensor], gradient: Gradient, dynamics: Descent) -> list[Tensor]:
    """The mean of the last states, without noise."""
    states = last_states(start, gradient, dynamics)
    return [torch.stack(each).mean(0) for each in zip(*states, strict=True)] if len(states) > 1 else states[0]
