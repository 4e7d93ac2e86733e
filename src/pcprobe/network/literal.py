"""The literal solver: settling in plain autograd, which is right for any energy."""

from collections.abc import Sequence

import torch
from torch import Tensor

from pcprobe.network.backbone import Backbone
from pcprobe.network.energy import descend, energy
from pcprobe.study.protocol import Dynamics


def settle(network: Backbone, start: Sequence[Tensor], clamp: Tensor, dynamics: Dynamics) -> list[Tensor]:
    @torch.enable_grad()
    def gradient(_step: int, latents: list[Tensor], _velocities: list[Tensor]) -> Sequence[Tensor]:
        leaves = [latent.detach().requires_grad_() for latent in latents]
        return torch.autograd.grad(energy(network, leaves, clamp, dynamics).total.sum(), leaves)

    return descend(start, gradient, dynamics)
