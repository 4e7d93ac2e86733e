"""Noisy settling of standard PC by the reduced solver. docs/solvers.md has the derivation.

The dynamics are linear, so a layer ends at its random walk plus a drift. The drift is that of noise-free
settling from where the walk was on average, each step counting by its effect on the end.
"""

from functools import cache

import torch
from torch import Tensor

from pcprobe.network.energy import descend
from pcprobe.network.noise import Noise
from pcprobe.network.papers.reduced import Reduced, Sweep
from pcprobe.network.settings import Dynamics


@cache
def _walk(dynamics: Dynamics) -> tuple[Tensor, list[list[float]]]:
    """The walk's end and its average as sums of the increments, factored as orthonormal × triangular."""
    steps = torch.arange(dynamics.steps, dtype=torch.float64, device="cpu")
    end = ((dynamics.steps - steps) / dynamics.samples).clamp(max=1)
    # A unit force that acts from the first step, and one that acts after each step.
    onsets = torch.cat([steps[:1], steps + 1])
    (moved,) = descend(
        [torch.zeros_like(onsets)], lambda step, _z, _m: [-(step >= onsets).double()], dynamics
    )
    basis, scales = torch.linalg.qr(dynamics.noise * torch.stack([end, moved[1:] / moved[0]], 1))
    return basis, scales.tolist()


def spread(dynamics: Dynamics) -> float:
    """The variance of a unit about its mean over the states that MCPC averages."""
    return dynamics.noise**2 * (dynamics.samples**2 - 1) / (6 * dynamics.samples)


def diffuse(reduced: Reduced, sweep: Sweep, clamp: Tensor, noise: Noise) -> tuple[list[Tensor], Tensor]:
    """δ of the slow layers, shaped as `sweep.errors`, and of the hidden layer, under one clamp per image."""
    basis, scales = _walk(reduced.dynamics)
    end, average = scales[0]
    # A slow layer's path hardly matters, so its average is the one expected from its end.
    walks = [noise.sums(layer, like, basis[:, :1])[0] for layer, like in enumerate(sweep.slow)]
    walks[-1] = walks[-1].flatten(1)
    walk, *bridge = noise.sums(len(walks), sweep.hidden, basis)
    felt = walk * average + sum(part * scales[1][1] for part in bridge)
    changes = [each.clone() for each in walks]
    reduced.subtract_predicted(changes, walks, felt / (average or 1))
    errors = [
        torch.add(e, change, alpha=average, out=change)
        for e, change in zip(sweep.errors, changes, strict=True)
    ]
    met = sweep._replace(hidden=sweep.hidden + felt, errors=errors)
    shifts = reduced.slow_shifts(met)
    shift = reduced.settle(met, clamp[:, None], reduced.feature_pull(met, shifts)).shift[:, 0]
    for drift, each in zip([*shifts, shift], [*walks, walk], strict=True):
        drift.add_(each, alpha=end)
    return shifts, shift
