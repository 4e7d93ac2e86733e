"""The training loss of one batch, and its gradient by the literal solver."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from pcprobe.network.base import BATCHNORM_MOMENTUM, Network
from pcprobe.network.energy import Energy, half_mean_square
from pcprobe.network.noise import Noise
from pcprobe.network.settings import Dynamics

READOUTS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cross_entropy": F.cross_entropy,
    "mse": lambda logits, clamp: half_mean_square(logits - clamp).mean(),
    "none": lambda logits, _clamp: 0 * logits.sum(),
}
DECODING = Dynamics(alpha_gen=2, alpha_disc=0, steps=0, step_size=1, momentum=0)
"""The decoder's loss, Σ mean((h_l − G_l(h_l+1))²), is this energy with the logits as the clamp."""


class Losses(NamedTuple):
    """Batch mean of E(z*, y); Σ mean((h − z*)²); and the loss on the logits. Their sum is minimised."""

    energy: float
    alignment: float
    readout: float


def statistics_momentum(dynamics: Dynamics) -> float:
    """One BatchNorm update that equals the protocol's n: the loss's sweep, settling's, and each E_disc's."""
    passes = 1 + bool(dynamics.steps) + (dynamics.steps + dynamics.samples if dynamics.alpha_disc else 0)
    return 1 - (1 - BATCHNORM_MOMENTUM) ** passes


def literal_gradients(
    network: Network, images: Tensor, labels: Tensor, dynamics: Dynamics, readout: str, noise: Noise
) -> Losses:
    """Set the `.grad` of every parameter that learns, and move the running statistics."""
    network.zero_grad()
    clamp = network.one_hot(labels)
    with network.tracking(statistics_momentum(dynamics)):
        forward, logits = network.sweep(images)
    energy = Energy(network, dynamics, images, forward, clamp)
    states = energy.settle(noise) if dynamics.steps else []
    zero = logits.new_zeros(())
    terms = (
        sum((energy.parts(state).total.mean() for state in states), zero) / dynamics.samples,
        sum((sum(map(F.mse_loss, forward, state), zero) for state in states), zero) / dynamics.samples,
        READOUTS[readout](logits, clamp),
    )
    (terms[0] + terms[1] + terms[2]).backward()
    return Losses(*(term.item() for term in terms))


def literal_decoder_gradients(network: Network, images: Tensor) -> Losses:
    """Set the G maps' `.grad`."""
    network.zero_grad()
    with torch.no_grad():
        forward, logits = network.sweep(images)
    loss = Energy(network, DECODING, images, forward, logits).parts(forward).total.mean()
    loss.backward()
    return Losses(loss.item(), 0, 0)
