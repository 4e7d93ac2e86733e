"""The training loss of one batch, and its gradient by the literal solver."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor

from pcprobe.network.backbone import BATCHNORM_MOMENTUM, Backbone
from pcprobe.network.energy import energy, half_mean_square
from pcprobe.network.literal import settle
from pcprobe.study.protocol import Dynamics

READOUTS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cross_entropy": F.cross_entropy,
    "mse": lambda logits, clamp: half_mean_square(logits - clamp).mean(),
    "none": lambda logits, _clamp: 0 * logits.sum(),
}


class Losses(NamedTuple):
    """Batch mean of E(z*, y); Σ mean((h − z*)²); and the loss on the logits. Their sum is minimised."""

    energy: float
    alignment: float
    readout: float


def statistics_momentum(dynamics: Dynamics) -> float:
    """One BatchNorm update that equals the protocol's n: two sweeps, and each evaluation of E_disc."""
    passes = 2 + (dynamics.steps + 1 if dynamics.alpha_disc else 0)
    return 1 - (1 - BATCHNORM_MOMENTUM) ** passes


def literal_gradients(
    network: Backbone,
    images: Tensor,
    labels: Tensor,
    dynamics: Dynamics,
    readout: str,
    key: Sequence[int] = (),
) -> Losses:
    """Set every parameter's `.grad`, and move the running statistics. `key` seeds any noise."""
    network.zero_grad()
    clamp = network.one_hot(labels)
    forward, logits = network.sweep(images, statistics_momentum(dynamics))
    settled = settle(network, images, forward, clamp, dynamics, key)
    terms = (
        energy(network, images, settled, clamp, dynamics, forward[0]).total.mean(),
        sum(map(F.mse_loss, forward, settled), logits.new_zeros(())),
        READOUTS[readout](logits, clamp),
    )
    (terms[0] + terms[1] + terms[2]).backward()
    return Losses(*(term.item() for term in terms))
