"""What settling itself shows of an image: the shape of its path, and its energy with no clamp."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from pcprobe.network.base import Network
from pcprobe.network.energy import Energy, last_states, starting_point
from pcprobe.network.noise import Noise
from pcprobe.network.probe import LiteralProbe
from pcprobe.network.settings import Dynamics


class Path:
    """Watches one settling. It is shown each state's energy, and each latent's z − h."""

    def __init__(self) -> None:
        self._energies: list[Tensor] = []
        self._position: Tensor | None = None
        self._step: Tensor | None = None
        self._overlap: Any = 0
        self._length: Any = 0

    def __call__(self, energy: Tensor, shifts: Sequence[Tensor]) -> None:
        self._energies.append(energy.double())
        position = torch.cat([shift.flatten(1) for shift in shifts], 1)
        if self._position is not None:
            step = position - self._position
            self._length += torch.linalg.vecdot(step, step).double()
            if self._step is not None:
                self._overlap += torch.linalg.vecdot(step, self._step).double()
            self._step = step
        self._position = position

    @property
    def energies(self) -> Tensor:
        """(image, 1 + steps)"""
        return torch.stack(self._energies, 1)

    def decay_rate(self) -> Tensor:
        """|E₀ − E_T| / Σ |E_t − E_T|. For an excess that shrinks by a share r each step, this is r."""
        excess = (self.energies - self.energies[:, -1:]).abs()
        return _ratio(excess[:, 0], excess.sum(1))

    def autocorrelation(self) -> Tensor:
        """Σ Δz_t · Δz_t+1 / Σ ‖Δz_t‖², over the steps Δz of all latents together."""
        return _ratio(self._overlap, self._length)


def _ratio(top: Tensor, bottom: Tensor) -> Tensor:
    """Zero for an image whose latents do not move at all."""
    return torch.where(bottom == 0, 0, top / bottom)


def energy_variance(
    probe: LiteralProbe, images: Tensor, classes: Tensor, *, quiet: Path, seed: int
) -> Tensor:
    """Over the second half of settling, the variance of what the probe's noise adds to the energy.

    All images get the same draws. Otherwise their luck would outweigh any difference between them.
    """
    energies: list[Tensor] = []
    probe.follow(images, classes, lambda energy, _: energies.append(energy), Noise((seed,), shared=True))
    added = torch.stack(energies, 1) - quiet.energies
    return added[:, added.shape[1] // 2 :].var(1)


def unclamped_energies(network: Network, dynamics: Dynamics, images: Tensor, output: str) -> Tensor:
    """(image, layer): the settled energy, when the output is free too. Only layers with an error are there.

    The output starts at the network's own, as `logits` or `probabilities`; in generative PC, at chance. Its
    error counts with the last hidden layer's. A cross-entropy is left out, since a free output can evade it.
    """
    guess = images.new_full((len(images), network.classes), 1 / network.classes)
    start, logits = starting_point(network, dynamics, images, guess)
    if dynamics.has_logits:
        guess = logits if output == "logits" else logits.softmax(1)

    def by_layer(state: Sequence[Tensor]) -> Tensor:
        *latents, top = state
        generative, discriminative = Energy(network, dynamics, images, start, top).terms(latents)
        layers = [dynamics.alpha_gen * term for term in generative]
        if discriminative:
            *hidden, at_output = (dynamics.alpha_disc * term for term in discriminative)
            for n, term in enumerate(hidden, len(layers) - len(hidden)):
                layers[n] = layers[n] + term
            if dynamics.loss == "squared_error":
                layers[-1] = layers[-1] + at_output
        return torch.stack(layers, 1)

    @torch.enable_grad()
    def slopes(_step: int, state: list[Tensor], _velocities: list[Tensor]) -> Sequence[Tensor]:
        leaves = [each.detach().requires_grad_() for each in state]
        return torch.autograd.grad(by_layer(leaves).sum(), leaves)

    return by_layer(last_states([*start, guess], slopes, dynamics)[-1])
