"""Comparisons with `literal` in float64, on a few images: of a quicker solver, and of backpropagation."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pcprobe.data.batches import Split
from pcprobe.network.base import Network
from pcprobe.network.energy import Energy, output_loss, starting_point
from pcprobe.network.exact.operations import as_tensor
from pcprobe.network.exact.solver import started
from pcprobe.network.noise import Noise
from pcprobe.network.objective import READOUTS, Lesson, Losses
from pcprobe.network.probe import settled
from pcprobe.network.settings import Dynamics, ProbeSettings, RunSettings
from pcprobe.network.solvers import SOLVERS
from pcprobe.network.twin import twin_of

RESOLUTION = 1e-9
"""Below this share of the largest gradient or movement, float64's z − f(z) is itself mostly rounding."""


def gradients(
    solver: str, network: Network, batch: Split, run: RunSettings, lesson: Lesson, decoding: bool = False
) -> Losses:
    """While `decoding`, the encoder is frozen, and so are its BatchNorm statistics."""
    images, labels = network.inputs(batch, run.scaling)
    if network.training == decoding:
        network.train(not decoding)
    if decoding:
        return SOLVERS[solver].decoder_gradients(network, images)
    return SOLVERS[solver].gradients(network, images, labels, run.dynamics, lesson)


def _worst(errors: Sequence[Tensor]) -> float:
    return torch.stack(list(errors)).nan_to_num(1e300, 1e300).max().item()


def _share_rounding(
    twin: Network, network: Network, batch: Split, scaling: str, dynamics: Dynamics
) -> list[Tensor]:
    """Add to each linear layer of `twin` the constant by which the exact solver's start differs.

    Both then make the same choices at kinks and in pooling, where a near-tie would otherwise fail a solver
    that is right. The returned list receives each constant's relative size, to be counted as an error.
    """
    sizes, counterpart = [], dict(zip(network.modules(), twin.modules(), strict=True))

    def hook_for(output: Tensor) -> Any:
        offsets: list[Tensor] = []

        def hook(_module: Any, _inputs: Any, precise: Tensor) -> Tensor:
            if not offsets:
                offsets.append(output - precise.detach())
                sizes.append(offsets[0].norm() / output.norm().clamp_min(1e-30))
            return precise + offsets[0]

        return hook

    for each in started(network, *network.inputs(batch, scaling), dynamics).linear_operations():
        if hasattr(each, "output"):
            counterpart[each.module].register_forward_hook(hook_for(as_tensor(each.output)))
    return sizes


def _shrink(network: Network) -> None:
    """Stands in for the optimiser in incremental PC, and gives the same weights in either precision."""
    for value in network.parameters():
        value.detach().copy_(value.detach().float() * (1 - 2**-10))


class Comparison:
    """One training step on copies of the network. Both solvers get the same noise."""

    def __init__(
        self, solver: str, network: Network, batch: Split, run: RunSettings, beta: float = 1
    ) -> None:
        self.solver, self.network, self.batch, self.run = solver, network, batch, run
        self.lesson, self.twin = Lesson(run.readout, Noise(replayed=True), beta), twin_of(network).train()
        self.errors: list[Tensor] = []
        if solver == "exact":
            self.errors = _share_rounding(
                self.twin, copy.deepcopy(network).train(), batch, run.scaling, run.dynamics
            )
        lesson = self.lesson._replace(update=lambda: _shrink(self.twin), observe=self._observe)
        gradients("literal", self.twin, batch, run, lesson)

    def _observe(self, start: Sequence[Tensor], state: Sequence[Tensor]) -> None:
        self.movement = [(z - h).norm() / h.norm() for z, h in zip(state, start, strict=True)]

    def gradient_error(self) -> float:
        """The largest relative L2 error of any gradient tensor, in either stage of a run with a decoder."""
        ours = copy.deepcopy(self.network)
        gradients(self.solver, ours, self.batch, self.run, self.lesson._replace(update=lambda: _shrink(ours)))
        errors = self.errors + _relative_errors(ours, self.twin)
        if self.run.decoder:
            ours, twin = copy.deepcopy(self.network), twin_of(self.network)
            gradients(self.solver, ours, self.batch, self.run, self.lesson, decoding=True)
            gradients("literal", twin, self.batch, self.run, self.lesson, decoding=True)
            errors += _relative_errors(ours, twin)
        return _worst(errors)

    def distance(self) -> dict[str, float | None]:
        """Each latent's ‖z* − h‖ / ‖h‖, and each upward map's cosine with backpropagation's gradient."""
        found = {f"relative_movement_{n}": size for n, size in enumerate(self.movement, 1)}
        if self.run.dynamics.has_logits:
            images, labels = self.twin.inputs(self.batch, self.run.scaling)
            logits, clamp = self.twin.sweep(images)[1], self.twin.one_hot(labels)
            if self.run.readout == "none":
                loss = output_loss(self.run.dynamics, logits, clamp).mean()
            else:
                loss = READOUTS[self.run.readout](logits, clamp)
            weights = [value for value in self.twin.parameters() if value.grad is not None]
            slopes = dict(
                zip(weights, torch.autograd.grad(loss, weights, materialize_grads=True), strict=True)
            )
            for n, step in enumerate(self.twin.up, 1):
                if own := [value for value in step.parameters() if value in slopes]:
                    ours = torch.cat([value.grad.flatten() for value in own])
                    theirs = torch.cat([slopes[value].flatten() for value in own])
                    found[f"gradient_cosine_{n}"] = ours @ theirs / (ours.norm() * theirs.norm())
        return {name: value.item() if value.isfinite() else None for name, value in found.items()}


def _relative_errors(network: Network, twin: Network) -> list[Tensor]:
    pairs = zip(network.parameters(), twin.parameters(), strict=True)
    slopes: list[Any] = [(ours.grad, exact.grad) for ours, exact in pairs if exact.grad is not None]
    floor = RESOLUTION * max(exact.norm() for _, exact in slopes)
    return [(ours - exact).norm() / max(exact.norm(), floor) for ours, exact in slopes]


@torch.no_grad()
def probe_errors(solver: str, network: Network, split: Split, settings: ProbeSettings) -> tuple[float, float]:
    """The relative errors of the energy, and of the movement: `fast`'s largest, or `exact`'s worst.

    Each of the first few images is settled under its label and under the next class, with the same noise.
    """
    images, labels = (np.concatenate([array[: settings.check_images]] * 2) for array in split)
    labels[len(labels) // 2 :] += 1
    batch, dynamics, noise = Split(images, labels % network.classes), settings.dynamics, Noise(replayed=True)
    twin = twin_of(network)
    offsets = _share_rounding(twin, network, batch, settings.scaling, dynamics) if solver == "exact" else []
    inputs, classes = twin.inputs(batch, settings.scaling)
    clamp = twin.one_hot(classes)
    start = starting_point(twin, dynamics, inputs, clamp)[0]
    parts, movement = settled(Energy(twin, dynamics, inputs, start, clamp), noise)
    probe = SOLVERS[solver].probe(network, dynamics)
    energies, our_movement = probe.clamped(*network.inputs(batch, settings.scaling), noise)
    ours, expected = our_movement.mean(0), movement.mean(0)
    if solver == "fast":
        ours, expected = ours.max(), expected.max()
    movement_errors = (ours - expected).abs() / expected.clamp_min(RESOLUTION * expected.max())
    # Under the right class, an energy without top-down terms can be as small as the logits' rounding.
    scale = parts.total.abs().clamp_min(parts.total.abs().mean() / 10)
    return _worst([*((energies - parts.total).abs() / scale), *offsets]), _worst([movement_errors.max()])
