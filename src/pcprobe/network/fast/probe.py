"""The K-way energy probe, by the reduced solver. All classes share one pass through the slow layers."""

import torch
from torch import Tensor
from torch.linalg import vecdot

from pcprobe.network.backbone import Backbone
from pcprobe.network.energy import Parts, half_mean_square
from pcprobe.network.fast.layers import pixel_rows, product
from pcprobe.network.fast.reduced import Reduced, reach
from pcprobe.network.probe import Reading, movement_clamps
from pcprobe.study.protocol import Dynamics


def _squares(value: Tensor) -> Tensor:
    return pixel_rows(value).square().sum(1).double()


class FastProbe:
    @torch.no_grad()
    def __init__(self, network: Backbone, dynamics: Dynamics) -> None:
        self.reduced = Reduced(network, dynamics)
        self.clamps = network.one_hot(torch.arange(network.classes, device=network.like.device))[None]

    @torch.no_grad()
    def __call__(self, images: Tensor, labels: Tensor) -> Reading:
        reduced, clamps, dynamics = self.reduced, self.clamps, self.reduced.dynamics
        sweep = reduced.sweep(images)
        shifts = reduced.slow_shifts(sweep)
        pull = reduced.feature_pull(sweep, shifts)
        state = reduced.settle(sweep, clamps, pull)

        # What all classes share is added in float64, so that it costs the margins no precision.
        shared = torch.stack([_squares(error) / (2 * error[0].numel()) for error in sweep.errors]).sum(0)
        # A layer that a steady force g moves by δ = −c·g loses δ²/c of energy.
        released = torch.stack(list(map(_squares, shifts))).sum(0) / (reach(dynamics)[0] * dynamics.alpha_gen)
        prior_error = reduced.prior_error(sweep, clamps)
        bend = product(state.shift, reduced.down_gram) / (2 * reduced.feature_count)
        own = half_mean_square(prior_error + state.shift, 2) + vecdot(state.shift, bend - pull[:, None])
        generative = dynamics.alpha_gen * ((shared - released)[:, None] + own)
        unsettled = dynamics.alpha_gen * (shared[:, None] + half_mean_square(prior_error, 2))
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
        return Reading(sweep.logits, Parts(generative, discriminative), unsettled, movement.double())
