"""The probe's energies without settling, as if the network were linear around its feedforward pass."""

import torch
from torch import Tensor

from pcprobe.network.base import Network
from pcprobe.network.settings import Dynamics

MOST_SLOPES = 2**25
"""Images are taken so few at a time that their Jacobians have at most this many entries."""


def linearised_energies(network: Network, dynamics: Dynamics, images: Tensor) -> Tensor:
    """(image, class), in float64: α_disc · ½ rᵀS⁻¹r, which a linear chain's bottom-up errors settle at.

    r is the clamp minus the logits, and S = I + Σ J Jᵀ over the Jacobians J of the logits at each latent. If
    the energy takes means, each layer's part of S is multiplied by its number of units.
    """
    units = sum(latent.numel() for latent in network.sweep(images[:1])[0])
    parts = images.split(max(MOST_SLOPES // (units * network.classes), 1))
    return dynamics.alpha_disc * torch.cat([_energies(network, dynamics, part) for part in parts])


def _energies(network: Network, dynamics: Dynamics, images: Tensor) -> Tensor:
    with torch.enable_grad():
        first, *later = network.up
        latents = [first(images).detach().requires_grad_()]
        for step in later:
            latents.append(step(latents[-1]))
        logits = latents.pop()
        rows = [torch.autograd.grad(logit.sum(), latents, retain_graph=True) for logit in logits.T]

    def weight(layer: Tensor) -> int:
        return 1 if dynamics.reduction == "sum" else layer[0].numel()

    identity = torch.eye(network.classes, dtype=torch.float64, device=logits.device)
    spread = weight(logits) * identity
    for latent, slopes in zip(latents, zip(*rows, strict=True), strict=True):
        jacobian = torch.stack(slopes, 1).flatten(2)
        spread = spread + weight(latent) * (jacobian @ jacobian.mT).double()
    misses = identity - logits.detach().double()[:, :, None]  # (image, unit, class)
    return (misses * torch.linalg.solve(spread, misses)).sum(1) / 2
