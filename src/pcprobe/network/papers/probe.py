"""The K-way energy probe, by the reduced solver. Without noise, all classes share the slow layers."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from pcprobe.network.energy import Parts, half_mean_square
from pcprobe.network.noise import Noise
from pcprobe.network.onednn import product
from pcprobe.network.papers.backbone import Backbone
from pcprobe.network.papers.langevin import diffuse
from pcprobe.network.papers.layers import pixel_rows
from pcprobe.network.papers.reduced import Reduced, Sweep, reach
from pcprobe.network.probe import Reading, movement_clamps
from pcprobe.network.settings import Dynamics


def _squares(value: Tensor) -> Tensor:
    return pixel_rows(value).square().sum(1).double()


def _slow_energy(errors: list[Tensor]) -> Tensor:
    """In float64, so that adding it to what differs between classes costs the margins no precision."""
    return torch.stack([_squares(error) / (2 * error[0].numel()) for error in errors]).sum(0)


class FastProbe:
    @torch.no_grad()
    def __init__(self, network: Backbone, dynamics: Dynamics) -> None:
        self.reduced = Reduced(network, dynamics)
        self.clamps = network.one_hot(torch.arange(network.classes, device=network.like.device))[None]
        self.stopped_at = cache(
            lambda steps: FastProbe(network, dynamics.model_copy(update={"steps": steps}))
        )

    def __call__(self, images: Tensor, labels: Tensor, noise: Noise) -> Reading:
        return self.at_steps(images, labels, noise, [self.reduced.dynamics.steps])[0]

    @torch.no_grad()
    def at_steps(self, images: Tensor, labels: Tensor, noise: Noise, steps: Sequence[int]) -> list[Reading]:
        """The readings share the sweep, which is most of the work."""
        sweep, whole = self.reduced.sweep(images), self.reduced.dynamics.steps
        probes = [self if count == whole else self.stopped_at(count) for count in steps]
        return [probe._read(sweep, labels, noise) for probe in probes]

    def _read(self, sweep: Sweep, labels: Tensor, noise: Noise) -> Reading:
        if not self.reduced.dynamics.steps:
            return self._unmoved(sweep, labels)
        if not self.reduced.dynamics.noise:
            return self._together(sweep, labels)
        columns = [
            self._diffused(sweep, torch.full_like(labels, k), noise.fork(k))
            for k in range(self.clamps.shape[1])
        ]
        generative, movement = (torch.stack(column, 1) for column in zip(*columns, strict=True))
        settled = Parts(generative, torch.zeros_like(generative))
        unsettled = self._unsettled(sweep, _slow_energy(sweep.errors))
        movement = movement[movement_clamps(labels, sweep.logits)]
        return Reading(sweep.logits, settled, unsettled, movement, sweep.hidden)

    @torch.no_grad()
    def clamped(self, images: Tensor, classes: Tensor, noise: Noise) -> tuple[Tensor, Tensor]:
        """Each image's energy under one class, and its movement by layer."""
        if self.reduced.dynamics.noise:
            return self._diffused(self.reduced.sweep(images), classes, noise)
        reading = self(images, classes, noise)
        return reading.settled.total.gather(1, classes[:, None])[:, 0], reading.movement[:, 0]

    def _diffused(self, sweep: Sweep, classes: Tensor, noise: Noise) -> tuple[Tensor, Tensor]:
        reduced, clamp = self.reduced, self.clamps[0, classes]
        shifts, shift = diffuse(reduced, sweep, clamp, noise)
        errors = [error.clone() for error in sweep.errors]
        reduced.displace(errors, shifts, shift)
        energy = _slow_energy(errors) + half_mean_square(sweep.hidden + shift - reduced.prior(clamp))
        movement = torch.stack([pixel_rows(moved).abs_().mean(1) for moved in [*shifts, shift]], 1)
        return reduced.dynamics.alpha_gen * energy, movement.double()

    def _unmoved(self, sweep: Sweep, labels: Tensor) -> Reading:
        generative = self._unsettled(sweep, _slow_energy(sweep.errors))
        misses = half_mean_square(self.clamps - sweep.logits[:, None], 2).double()
        parts = Parts(generative, self.reduced.dynamics.alpha_disc * misses)
        movement = generative.new_zeros(len(labels), 2, len(sweep.slow) + 1)
        return Reading(sweep.logits, parts, parts.total, movement, sweep.hidden)

    def _unsettled(self, sweep: Sweep, slow_energy: Tensor) -> Tensor:
        prior_error = self.reduced.prior_error(sweep, self.clamps)
        return self.reduced.dynamics.alpha_gen * (slow_energy[:, None] + half_mean_square(prior_error, 2))

    def _together(self, sweep: Sweep, labels: Tensor) -> Reading:
        reduced, clamps, dynamics = self.reduced, self.clamps, self.reduced.dynamics
        shifts = reduced.slow_shifts(sweep)
        pull = reduced.feature_pull(sweep, shifts)
        state = reduced.settle(sweep, clamps, pull)

        shared = _slow_energy(sweep.errors)
        # A layer that a steady force g moves by δ = −c·g loses δ²/c of energy.
        released = torch.stack(list(map(_squares, shifts))).sum(0) / (reach(dynamics)[0] * dynamics.alpha_gen)
        own = reduced.class_energy(sweep, clamps, state.shift, pull)
        generative = dynamics.alpha_gen * ((shared - released)[:, None] + own)
        unsettled = self._unsettled(sweep, shared)
        discriminative = torch.zeros_like(generative)

        picked = movement_clamps(labels, sweep.logits)
        moved = [pixel_rows(shift)[:, None] for shift in shifts] + [state.shift[picked]]
        if dynamics.alpha_disc:
            misfit, miss = reduced.discriminative_errors(sweep, clamps, state)
            terms = (
                reduced.dual_energy(sweep, state) + half_mean_square(misfit, 2) + half_mean_square(miss, 2)
            )
            discriminative += dynamics.alpha_disc * terms
            unsettled += dynamics.alpha_disc * half_mean_square(clamps - sweep.logits[:, None], 2)
            moved[-2] = product(state.dual[picked], reduced.up.weight).add_(moved[-2])
        movement = torch.stack([shift.abs_().mean(2).expand(-1, 2) for shift in moved], 2)
        return Reading(
            sweep.logits, Parts(generative, discriminative), unsettled, movement.double(), sweep.hidden
        )
