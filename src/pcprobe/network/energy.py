"""The energy, and the descent that settles it. Every solver is defined by this module."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from pcprobe.network.base import Network
from pcprobe.network.noise import Noise
from pcprobe.network.settings import Descent, Dynamics

Watch = Callable[[int, list[Tensor]], None]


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


def output_loss(dynamics: Dynamics, logits: Tensor, clamp: Tensor) -> Tensor:
    """Per image, the energy's top term."""
    if dynamics.loss == "cross_entropy":
        return F.cross_entropy(logits, clamp, reduction="none")
    return distance(dynamics, clamp - logits)


def distance(dynamics: Dynamics, error: Tensor) -> Tensor:
    units = 1 if dynamics.reduction == "sum" else error[0].numel()
    return error.square().sum(tuple(range(1, error.ndim))) / (2 * units)


def starting_point(
    network: Network, dynamics: Dynamics, images: Tensor, clamp: Tensor
) -> tuple[list[Tensor], Tensor]:
    """The latents h that settling starts from, and the logits. Generative PC has NaN in their place."""
    if dynamics.has_logits:
        return network.sweep(images)
    layers = [clamp]
    for level in reversed(range(1, len(network.down))):
        layers.insert(0, network.down[level](layers[0]))
    return layers[:-1], torch.full_like(clamp, torch.nan)


class Energy(NamedTuple):
    """A batch's energy as a function of its latents. Settling it by autograd is the `literal` solver."""

    network: Network
    dynamics: Dynamics
    images: Tensor
    start: Sequence[Tensor]
    """The latents h that settling starts from. The first also serves as its own prediction from the image."""
    clamp: Tensor

    def under(self, classes: Tensor) -> "Energy":
        """The same images, each with one of `classes` clamped."""
        clamp = self.network.one_hot(classes)
        if self.dynamics.has_logits:
            return self._replace(clamp=clamp)
        return self._replace(
            clamp=clamp, start=starting_point(self.network, self.dynamics, self.images, clamp)[0]
        )

    def with_present_weights(self) -> "Energy":
        """Predict the first latent again, for a new autograd graph or after the weights have changed."""
        if not self.dynamics.tie_image:
            return self
        return self._replace(start=[self.network.up[0](self.images), *self.start[1:]])

    def terms(self, latents: Sequence[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        """Per image, from the bottom up: each top-down term, and each bottom-up one."""
        network, dynamics, generative, discriminative = self.network, self.dynamics, [], []
        for level, (below, above) in enumerate(pairwise([self.images, *latents, self.clamp])):
            if dynamics.alpha_gen and (level or dynamics.reconstruct_image):
                generative.append(distance(dynamics, below - network.down[level](above)))
            if dynamics.alpha_disc and level == len(latents):
                discriminative.append(output_loss(dynamics, network.up[level](below), above))
            elif dynamics.alpha_disc and (level or dynamics.tie_image):
                predicted = network.up[level](below) if level else self.start[0]
                discriminative.append(distance(dynamics, above - predicted))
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

    def settle(self, noise: Noise | None = None, watch: Watch | None = None) -> list[list[Tensor]]:
        """The last `dynamics.samples` states. `watch` is shown the latents before each step."""
        on_errors = self.dynamics.rule == "error_based"

        def gradient(step: int, state: list[Tensor], _velocities: list[Tensor]) -> Sequence[Tensor]:
            if watch:
                watch(step, self._latents(state) if on_errors else state)
            return self._error_slopes(state) if on_errors else self.slopes(state)

        if not on_errors:
            return last_states(self.start, gradient, self.dynamics, noise)
        errors = descend([torch.zeros_like(latent) for latent in self.start], gradient, self.dynamics)
        with torch.no_grad():
            return [self._latents(errors)]

    def _latents(self, errors: Sequence[Tensor]) -> list[Tensor]:
        """z_l = f_l(z_l−1) + e_l"""
        latents = [self.start[0].detach() + errors[0]]
        for level in range(1, len(errors)):
            latents.append(self.network.up[level](latents[-1]) + errors[level])
        return latents

    @torch.enable_grad()
    def _error_slopes(self, errors: Sequence[Tensor]) -> Sequence[Tensor]:
        leaves = [error.detach().requires_grad_() for error in errors]
        top = output_loss(self.dynamics, self.network.up[-1](self._latents(leaves)[-1]), self.clamp)
        energy = sum((distance(self.dynamics, error) for error in leaves), top)
        return torch.autograd.grad(self.dynamics.alpha_disc * energy.sum(), leaves)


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
