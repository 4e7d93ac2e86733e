"""The literal solver: settling in plain autograd, which is right for any energy."""

from collections.abc import Sequence

import torch
from torch import Tensor

from pcprobe.network.backbone import Backbone
from pcprobe.network.energy import descend, energy
from pcprobe.study.protocol import Dynamics


def settle(
    network: Backbone,
    images: Tensor,
    start: Sequence[Tensor],
    clamp: Tensor,
    dynamics: Dynamics,
    key: Sequence[int],
) -> list[Tensor]:
    @torch.enable_grad()
    def gradient(_step: int, latents: list[Tensor], _velocities: list[Tensor]) -> Sequence[Tensor]:
        leaves = [latent.detach().requires_grad_() for latent in latents]
        parts = energy(network, images, leaves, clamp, dynamics, start[0].detach())
        return torch.autograd.grad(parts.total.sum(), leaves)

    return descend(start, gradient, dynamics, key)
