"""The learning rules in plain autograd, which defines them for every solver. See docs/learning.md."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from pcprobe.network.base import Network
from pcprobe.network.energy import Energy, last_states, output_loss, starting_point
from pcprobe.network.objective import DECODING, READOUTS, Lesson, Losses, statistics_momentum
from pcprobe.network.settings import Dynamics


def literal_gradients(
    network: Network, images: Tensor, labels: Tensor, dynamics: Dynamics, lesson: Lesson
) -> Losses:
    """Set the `.grad` of every parameter that learns, and move the running statistics."""
    network.zero_grad()
    clamp = network.one_hot(labels)
    with network.tracking(statistics_momentum(dynamics)):
        start, logits = starting_point(network, dynamics, images, clamp)
    if dynamics.nudging:
        clamp = torch.lerp(logits.detach(), clamp, lesson.beta)
    energy = Energy(network, dynamics, images, start, clamp)
    if dynamics.rule == "incremental":
        return _incremental(energy, lesson)

    zero, states = clamp.new_zeros(()), energy.settle(lesson.noise) if dynamics.steps else []
    lesson.observe(start, states[-1] if states else start)
    settled = sum((energy.parts(state).total.mean() for state in states), zero) / dynamics.samples
    alignment = readout = zero
    if dynamics.rule == "papers":
        alignment = (
            sum((sum(map(F.mse_loss, start, state), zero) for state in states), zero) / dynamics.samples
        )
        readout = READOUTS[lesson.readout](logits, clamp)
    elif dynamics.rule == "backpropagation":
        readout = output_loss(dynamics, logits, clamp).mean()
    (settled / lesson.beta + alignment + readout).backward()
    contrast = _contrast(energy, labels, lesson) if dynamics.contrastive else 0
    return Losses(settled.item(), alignment.item(), readout.item() + contrast)


def _incremental(energy: Energy, lesson: Lesson) -> Losses:
    """Each settling step takes both gradients at once. The last step's update is left to the caller."""
    network, losses = energy.network, []

    def gradient(step: int, latents: list[Tensor], _velocities: list[Tensor]) -> Sequence[Tensor]:
        if step > 0:
            lesson.update()
        network.zero_grad()
        leaves = [latent.detach().requires_grad_() for latent in latents]
        loss = energy.with_present_weights().parts(leaves).total.mean()
        (loss / lesson.beta).backward()
        losses.append(loss.item())
        return [leaf.grad * (len(leaf) * lesson.beta) for leaf in leaves if leaf.grad is not None]

    lesson.observe(energy.start, last_states(energy.start, gradient, energy.dynamics)[-1])
    return Losses(losses[-1], 0, 0)


def contrastive_loss(energies: Tensor, labels: Tensor, dynamics: Dynamics) -> tuple[float, Tensor]:
    """The loss, and its slope at each of the settled `energies`, which are (image, class)."""
    with torch.enable_grad():
        energies = energies.detach().requires_grad_()
        loss = F.cross_entropy(-energies, labels) * (dynamics.contrastive or 0)
        return loss.item(), torch.autograd.grad(loss, energies)[0]


def _contrast(energy: Energy, labels: Tensor, lesson: Lesson) -> float:
    """Add the contrastive gradient. The latents that each class settles at are constants."""
    with torch.no_grad():
        clamped = [energy.under(torch.full_like(labels, k)) for k in range(energy.network.classes)]
        states = [each.settle(lesson.noise.fork(k))[-1] for k, each in enumerate(clamped)]
        energies = [each.parts(state).total for each, state in zip(clamped, states, strict=True)]
    loss, slopes = contrastive_loss(torch.stack(energies, 1), labels, energy.dynamics)
    for each, state, slope in zip(clamped, states, slopes.T, strict=True):
        each.with_present_weights().parts(state).total.backward(slope)
    return loss


def literal_decoder_gradients(network: Network, images: Tensor) -> Losses:
    """Set the top-down maps' `.grad`."""
    network.zero_grad()
    with torch.no_grad():
        forward, logits = network.sweep(images)
    loss = Energy(network, DECODING, images, forward, logits).parts(forward).total.mean()
    loss.backward()
    return Losses(loss.item(), 0, 0)
