"""Settling in the hidden layer alone.

The energy takes means, so a layer of N elements moves at a rate of 1/N. The convolutional ("slow") layers
keep the force that they start with; only the hidden layer is stepped. In the names of docs/solvers.md,
`hidden` is z3, the last slow layer is z2, δ is `shift` and u is `dual`.
"""

from functools import cache, cached_property
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from pcprobe.network.energy import descend, half_mean_square
from pcprobe.network.exact.both_ways import Rates, settle_both_ways
from pcprobe.network.exact.operations import as_array
from pcprobe.network.exact.vectors import LANES
from pcprobe.network.onednn import product
from pcprobe.network.papers.backbone import Backbone
from pcprobe.network.papers.layers import Block, UpsamplingConv, alone, gelu_slope, gram
from pcprobe.network.settings import Dynamics

REFRESH = 4
"""Steps between evaluations of V3, whose input is a slow layer."""


def reducible(network: object, dynamics: Dynamics) -> bool:
    """Whether the reduced solver has this kind of energy at all. If so, the check still decides."""
    if dynamics.rule != "papers" or (dynamics.contrastive and (dynamics.alpha_disc or dynamics.noise)):
        return False
    if dynamics.alpha_disc and (dynamics.noise or dynamics.samples > 1):
        return False
    return isinstance(network, Backbone) and dynamics.reduction == "mean" and not dynamics.reconstruct_image


@cache
def reach(dynamics: Dynamics) -> tuple[float, float]:
    """How far a unit force moves a layer in all, and on average as felt by the layer above."""

    def gradient(_step: int, positions: list[Tensor], _velocities: list[Tensor]) -> list[Tensor]:
        return [-torch.ones_like(positions[0]), -positions[0]]

    total, felt = descend(list(torch.zeros(2, 1, dtype=torch.float64, device="cpu")), gradient, dynamics)
    return total.item(), (felt / total).item()


class Sweep(NamedTuple):
    """The feedforward pass and the generative errors there. None of it depends on the clamp."""

    blocks: list[Block]
    slow: list[Tensor]
    features: Tensor
    """The last slow layer, flat."""
    activation: Tensor
    hidden: Tensor
    logits: Tensor
    errors: list[Tensor]
    """One per slow layer, the last of them flat."""


class Settled(NamedTuple):
    """The hidden layer after settling: each tensor is (image, clamp, unit)."""

    shift: Tensor
    dual: Tensor
    """V3 moves the last slow layer by dual @ W3."""
    activation: Tensor
    """V3's pre-activation."""


class Reduced:
    """The reduced dynamics of one set of weights."""

    def __init__(self, network: Backbone, dynamics: Dynamics) -> None:
        self.network, self.dynamics = network, dynamics
        self.up, self.readout = network.encoder.fc1, network.encoder.fc2
        self.down, self.prior = network.generator.fc2, network.generator.fc3
        self.convs = [UpsamplingConv(network.generator[f"conv{n}"]) for n in range(1, network.depth)]
        self.width, self.feature_count = self.up.weight.shape

    @cached_property
    def down_gram(self) -> Tensor:
        return gram(self.down.weight)

    @cached_property
    def up_gram(self) -> Tensor:
        return gram(self.up.weight.T)

    def sweep(self, images: Tensor, generative: bool = True) -> Sweep:
        blocks: list[Block] = []
        for layers in self.network.up[: self.network.depth]:
            blocks.append(Block(layers, blocks[-1].output if blocks else images, first=not blocks))
        slow = [each.output for each in blocks]
        with torch.no_grad():
            features = slow[-1].flatten(1)
            activation = product(features, self.up.weight.T, self.up.bias)
            hidden = F.gelu(activation)
            errors = []
            if generative:
                errors = [conv.error(slow[level], slow[level + 1]) for level, conv in enumerate(self.convs)]
                errors.append(features - product(hidden, self.down.weight.T, self.down.bias))
            return Sweep(blocks, slow, features, activation, hidden, self.readout(hidden), errors)

    def subtract_predicted(self, errors: list[Tensor], shifts: list[Tensor], shift: Tensor) -> None:
        """Take from each slow layer's error what the δ of the layer above adds to its prediction."""
        for level, moved in enumerate(shifts[1:]):
            errors[level] -= self.convs[level].linear(moved.view(-1, *self.network.shapes[level + 1]))
        errors[-1] -= product(shift, self.down.weight.T)

    def displace(self, errors: list[Tensor], shifts: list[Tensor], shift: Tensor) -> None:
        """Turn the slow layers' errors at h into those at h + δ."""
        for error, moved in zip(errors, shifts, strict=False):
            error += moved
        self.subtract_predicted(errors, shifts, shift)

    def slow_shifts(self, sweep: Sweep) -> list[Tensor]:
        """δ of each slow layer under its starting generative force, shaped as `sweep.errors`."""
        rate = reach(self.dynamics)[0] * self.dynamics.alpha_gen
        shifts = [error * (-rate / error[0].numel()) for error in sweep.errors]
        for level, conv in enumerate(self.convs):
            error, above = sweep.errors[level], shifts[level + 1]
            pull = conv.adjoint(error)
            above.view_as(pull).add_(pull, alpha=rate / error[0].numel())
        return shifts

    def feature_pull(self, sweep: Sweep, shifts: list[Tensor]) -> Tensor:
        """Bᵀe₂/N₂, with e₂ averaged over the slow layer's drift, if that is given."""
        total, felt = reach(self.dynamics)
        error = torch.add(sweep.errors[-1], shifts[-1], alpha=felt / total) if shifts else sweep.errors[-1]
        return product(error, self.down.weight).div_(self.feature_count)

    def prior_error(self, sweep: Sweep, clamps: Tensor) -> Tensor:
        """e₃ for clamps shaped (image or 1, clamp, class)."""
        return sweep.hidden[:, None] - self.prior(clamps)

    def settle(self, sweep: Sweep, clamps: Tensor, pull: Tensor) -> Settled:
        force = (self.prior_error(sweep, clamps) / self.width - pull[:, None]) * self.dynamics.alpha_gen
        if self.dynamics.alpha_disc:
            return self._settle_both_ways(sweep, clamps, force)
        return self.shifted(sweep, self._settle_quadratic(force))

    def class_energy(self, sweep: Sweep, clamps: Tensor, shift: Tensor, pull: Tensor) -> Tensor:
        """(image, clamp): the part of the settled E_gen that differs between clamps."""
        bend = product(shift, self.down_gram) / (2 * self.feature_count)
        prior_energy = half_mean_square(self.prior_error(sweep, clamps) + shift, 2)
        return prior_energy + torch.linalg.vecdot(shift, bend - pull[:, None])

    def shifted(self, sweep: Sweep, shift: Tensor) -> Settled:
        """The state of standard PC, in which nothing moves V3's input."""
        return Settled(shift, shift.new_zeros(()).expand_as(shift), sweep.activation[:, None])

    def _settle_quadratic(self, force: Tensor) -> Tensor:
        if force.numel() > self.width**2:
            return product(force, self._response)
        return self._descend_quadratic(force)

    @cached_property
    def _response(self) -> Tensor:
        """The shift is linear in the force: this is its matrix."""
        return self._descend_quadratic(torch.eye(self.width, out=torch.empty_like(self.down_gram)))

    def _descend_quadratic(self, force: Tensor) -> Tensor:
        curvature = self.down_gram * (self.dynamics.alpha_gen / self.feature_count)
        curvature.diagonal().add_(self.dynamics.alpha_gen / self.width)
        start = [torch.zeros_like(force)]
        return descend(start, lambda _t, z, _m: [product(z[0], curvature).add_(force)], self.dynamics)[0]

    def _settle_both_ways(self, sweep: Sweep, clamps: Tensor, force: Tensor) -> Settled:
        """G2's curvature is left out: the regime is α_gen ≪ α_disc."""
        dynamics, readout = self.dynamics, self.readout.weight
        lift = readout * (dynamics.alpha_disc / len(readout))
        force, activation = force + (sweep.logits[:, None] - clamps) @ lift, sweep.activation[:, None]
        stiffness = dynamics.alpha_disc / self.width
        gains = stiffness + dynamics.alpha_gen / self.width, dynamics.alpha_disc / self.feature_count
        rates = Rates(dynamics.step_size, dynamics.momentum, stiffness, *gains)
        if alone(force) and self.width % LANES == 0:
            rows = as_array(force.flatten(0, 1)), as_array(activation.expand_as(force).flatten(0, 1))
            matrices = tuple(map(as_array, (self.up_gram, readout, lift)))
            found = settle_both_ways(*rows, matrices, rates, (dynamics.steps, REFRESH))
            shift, dual = torch.from_numpy(found).view(2, *force.shape)
        else:
            shift, dual = self._descend_both_ways(sweep, force, lift, rates)
        return Settled(shift, dual, product(dual, self.up_gram).add_(activation))

    def _descend_both_ways(self, sweep: Sweep, force: Tensor, lift: Tensor, rates: Rates) -> Tensor:
        dynamics, readout, stiffness = self.dynamics, self.readout.weight, rates.stiffness
        activation, hidden = sweep.activation[:, None], sweep.hidden[:, None]
        constant = torch.full_like(force, -stiffness)
        # The shift and the dual are stepped as one tensor. Their slopes are rest + gain·shift, and V4's term.
        rest, gain, slopes = force.new_empty(3, 2, *force.shape)
        gain[0] = rates.gain
        shift_slope, transposed = slopes[0].view(-1, self.width), readout.T

        def gradient(step: int, positions: list[Tensor], velocities: list[Tensor]) -> list[Tensor]:
            shift = positions[0][0]
            if step % REFRESH == 0:
                # V3 is read where its input will be half-way to the next refresh.
                ahead = (min(REFRESH, dynamics.steps - step) - 1) / 2 * dynamics.step_size
                midway = torch.sub(positions[0][1], velocities[0][1], alpha=ahead)
                moved = product(midway, self.up_gram).add_(activation)
                drift = F.gelu(moved).sub_(hidden)
                gain[1] = through = gelu_slope(constant, moved)
                torch.add(force, drift, alpha=-stiffness, out=rest[0])
                midway.mul_(rates.dual_gain)
                torch.addcmul(midway, through, drift, value=-1, out=rest[1])
            torch.addcmul(rest, gain, shift, out=slopes)
            shift_slope.addmm_(product(shift.view_as(shift_slope), transposed), lift)
            return [slopes]

        return descend([torch.zeros_like(slopes)], gradient, dynamics)[0]

    def discriminative_errors(self, sweep: Sweep, clamps: Tensor, state: Settled) -> tuple[Tensor, Tensor]:
        """z3* − V3(z2*) and y − V4(z3*)."""
        drift = F.gelu(state.activation) - sweep.hidden[:, None]
        return state.shift - drift, clamps - sweep.logits[:, None] - state.shift @ self.readout.weight.T

    def dual_energy(self, sweep: Sweep, state: Settled) -> Tensor:
        """d(z2*, V2(z1*)) = ½ mean (dual @ W3)², from the change in V3's pre-activation."""
        change = state.activation - sweep.activation[:, None]
        return torch.linalg.vecdot(state.dual, change) / (2 * self.feature_count)
