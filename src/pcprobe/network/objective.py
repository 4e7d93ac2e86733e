"""What the solvers share in training: what a batch teaches, and the losses that it reports."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor

from pcprobe.network.base import BATCHNORM_MOMENTUM
from pcprobe.network.energy import half_mean_square
from pcprobe.network.noise import Noise
from pcprobe.network.settings import Dynamics

READOUTS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cross_entropy": F.cross_entropy,
    "mse": lambda logits, clamp: half_mean_square(logits - clamp).mean(),
    "none": lambda logits, _clamp: 0 * logits.sum(),
}
DECODING = Dynamics(alpha_gen=2, alpha_disc=0, steps=0, step_size=1, momentum=0)
"""The decoder's loss, Σ mean((h_l − G_l(h_l+1))²), is this energy with the logits as the clamp."""


class Lesson(NamedTuple):
    """What a solver needs for one training batch, besides the network, the batch and the dynamics."""

    readout: str = "none"
    """The papers' loss on the logits."""
    noise: Noise = Noise()
    beta: float = 1
    """This epoch's nudge."""
    update: Callable[[], None] = lambda: None
    """Step the weights by their `.grad`. Incremental PC calls it between its settling steps."""
    observe: Callable[[Sequence[Tensor], Sequence[Tensor]], None] = lambda _start, _settled: None
    """`literal` shows it the latents."""


class Losses(NamedTuple):
    """Batch mean of E(z*, y); Σ mean((h − z*)²); and the losses on the logits and on the K energies."""

    energy: float
    alignment: float
    readout: float


def statistics_momentum(dynamics: Dynamics) -> float:
    """BatchNorm's one update a step. The papers make n: the loss's sweep, settling's, and each E_disc's."""
    if dynamics.rule != "papers":
        return BATCHNORM_MOMENTUM
    passes = 1 + bool(dynamics.steps) + (dynamics.steps + dynamics.samples if dynamics.alpha_disc else 0)
    return 1 - (1 - BATCHNORM_MOMENTUM) ** passes
