"""The literal solver: settling in plain autograd, which is right for any energy."""

from collections.abc import Sequence

import torch
from torch import Tensor

from pcprobe.network.backbone import Backbone
from pcprobe.network.energy import energy, last_states
from pcprobe.network.noise import Noise
from pcprobe.network.settings import Dynamics


@torch.enable_grad()
def slopes(
    network: Backbone,
    images: Tensor,
    latents: Sequence[Tensor],
    clamp: Tensor,
    dynamics: Dynamics,
    h1: Tensor,
) -> Sequence[Tensor]:
    """The gradient, at each layer, of the energy summed over the batch."""
    leaves = [latent.detach().requires_grad_() for latent in latents]
    return torch.autograd.grad(
        energy(network, images, leaves, clamp, dynamics, h1.detach()).total.sum(), leaves
    )


def settle(
    network: Backbone,
    images: Tensor,
    start: Sequence[Tensor],
    clamp: Tensor,
    dynamics: Dynamics,
    noise: Noise,
) -> list[list[Tensor]]:
    """The last `dynamics.samples` states."""

    def gradient(_step: int, latents: list[Tensor], _velocities: list[Tensor]) -> Sequence[Tensor]:
        return slopes(network, images, latents, clamp, dynamics, start[0])

    return last_states(start, gradient, dynamics, noise)
