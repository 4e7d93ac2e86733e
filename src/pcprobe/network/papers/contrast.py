"""The contrastive loss of standard PC, by the reduced solver.

Its slopes at an image's K energies sum to zero, so whatever the classes share drops out. That leaves the two
top-down maps that touch the hidden layer.
"""

from typing import Any

import torch
from torch import Tensor

from pcprobe.network.onednn import product
from pcprobe.network.papers.reduced import Reduced, Sweep
from pcprobe.network.rules import contrastive_loss


def contrast_gradients(
    reduced: Reduced, sweep: Sweep, shifts: list[Tensor], labels: Tensor
) -> tuple[float, dict[Any, Tensor]]:
    """The loss, and its gradient at each weight that it reaches. `sweep.errors` must still be those at h."""
    network, alpha = reduced.network, reduced.dynamics.alpha_gen
    clamps = network.one_hot(torch.arange(network.classes, device=labels.device))[None]
    pull = reduced.feature_pull(sweep, shifts)
    shift = reduced.settle(sweep, clamps, pull).shift
    energies = alpha * reduced.class_energy(sweep, clamps, shift, pull)
    loss, slopes = contrastive_loss(energies, labels, reduced.dynamics)
    weights = -alpha * slopes[:, :, None]

    by_class = (weights * (reduced.prior_error(sweep, clamps) + shift)).sum(0) / reduced.width
    # G2's error under class k is e − Wδ_k, and its input h + δ_k.
    weighted = weights * shift / reduced.feature_count
    mean, error = weighted.sum(1), sweep.errors[-1] + shifts[-1]
    moments = mean.T @ sweep.hidden + weighted.flatten(0, 1).T @ shift.flatten(0, 1)
    down = reduced.down
    return loss, {
        reduced.prior.weight: by_class.T,
        reduced.prior.bias: by_class.sum(0),
        down.weight: product(error.T, mean) - product(down.weight, moments),
        down.bias: -down.weight @ mean.sum(0),
    }
