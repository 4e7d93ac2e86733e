"""Training gradients and the probe, by the exact solver. network/rules.py defines what they must equal."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pcprobe.network.base import Network
from pcprobe.network.energy import output_loss
from pcprobe.network.exact.maps import translatable
from pcprobe.network.exact.operations import Array, as_array, as_tensor
from pcprobe.network.exact.perceptron import perceptron
from pcprobe.network.exact.settling import Settling
from pcprobe.network.noise import Noise
from pcprobe.network.objective import READOUTS, Lesson, Losses, statistics_momentum
from pcprobe.network.probe import Follow, Reading, gathered
from pcprobe.network.rules import contrastive_loss
from pcprobe.network.settings import Dynamics


def solvable(network: Network, dynamics: Dynamics) -> bool:
    """Whether the exact solver has this network and this energy. If so, the check still decides."""
    if (
        not network.like.is_cpu
        or network.like.dtype != torch.float32
        or dynamics.noise
        or dynamics.samples > 1
    ):
        return False
    lowest = 0 if dynamics.reconstruct_image else 1
    down = list(network.down)[lowest:] if dynamics.alpha_gen else []
    maps = [*network.up, *reversed(down)]
    weights = [value for step in maps for _, value in step.named_parameters(remove_duplicate=False)]
    if len(set(weights)) < len(weights) or not all(value.requires_grad for value in weights):
        return False
    if network.norms and dynamics.rule == "incremental" and network.training:
        return False
    return not any(list(step.buffers()) for step in down) and translatable(maps)


def _one_hot(network: Network, classes: Array) -> Array:
    clamp = np.zeros((len(classes), network.classes), np.float32)
    clamp[np.arange(len(classes)), classes] = 1
    return clamp


def started(
    network: Network, images: Tensor, labels: Tensor, dynamics: Dynamics, beta: float = 1
) -> Settling:
    settling, clamp = Settling(network, dynamics, as_array(images)), _one_hot(network, labels.numpy())
    if dynamics.nudging:
        clamp = settling.logits + np.float32(beta) * (clamp - settling.logits)
    settling.clamp(clamp)
    return settling


@np.errstate(all="ignore")  # The trainer reports a loss that is not finite.
def exact_gradients(
    network: Network, images: Tensor, labels: Tensor, dynamics: Dynamics, lesson: Lesson
) -> Losses:
    """Set the `.grad` of every parameter that learns, and move the running statistics."""
    if dynamics.rule == "discriminative" and (narrow := perceptron(network)):
        return Losses(
            narrow.gradients(as_array(images.flatten(1)), labels.numpy(), dynamics, lesson.beta), 0, 0
        )
    network.zero_grad()
    with network.tracking(statistics_momentum(dynamics)):
        settling = started(network, images, labels, dynamics, lesson.beta)
    energy = alignment = readout = 0.0

    def update() -> None:
        _fill_gaps(settling)
        lesson.update()
        network.zero_grad()

    if dynamics.rule == "incremental":
        settling.settle_incrementally(lesson.beta, update)
    elif dynamics.steps:
        settling.settle()
        settling.learn(np.full(len(labels), 1 / (lesson.beta * len(labels))))
    if dynamics.steps:
        energy = settling.energies().sum(0).mean()
    if dynamics.rule in ("papers", "backpropagation"):
        alignment, readout = _backpropagate(settling, lesson)
    if dynamics.contrastive:
        readout += _contrast(network, settling, labels)
    settling.learn_from_image()
    _fill_gaps(settling)
    return Losses(float(energy), alignment, readout)


def _fill_gaps(settling: Settling) -> None:
    """A map that no error has reached has a gradient of zero, and its weights still decay."""
    for term in settling.terms:
        if term.error is None:
            for each in term.map.leaves():
                for value in each.module.parameters() if each.learns else ():  # type: ignore[attr-defined]
                    value.grad = torch.zeros_like(value) if value.grad is None else value.grad


@torch.enable_grad()
def _backpropagate(settling: Settling, lesson: Lesson) -> tuple[float, float]:
    """The losses on the feedforward pass: h's alignment with the settled latents, and that on the logits."""
    logits, clamp = torch.from_numpy(settling.logits).requires_grad_(), torch.from_numpy(settling.layers[-1])
    if settling.dynamics.rule == "papers":
        loss = READOUTS[lesson.readout](logits, clamp)
    else:
        loss = output_loss(settling.dynamics, logits, clamp).mean()
    slope, alignment = torch.autograd.grad(loss, logits)[0].numpy(), 0.0
    for level in reversed(range(1, settling.top)):
        settling.up[level].rest()
        slope = settling.up[level].learn_and_back(slope)
        if (shift := settling.shifts[level]) is not None:
            slope = slope - shift * (2 / shift.size)
            alignment += float(np.square(shift).mean())
    settling.owe(slope)
    return alignment, loss.item()


def _contrast(network: Network, settling: Settling, labels: Tensor) -> float:
    """Add the contrastive gradient. The latents that each class settles at are constants."""
    clamps, shifts, energies = [], [], []
    for k in range(network.classes):
        clamps.append(_one_hot(network, np.full(len(labels), k)))
        settling.clamp(clamps[-1])
        settling.settle()
        shifts.append(settling.shifts)
        energies.append(settling.energies().sum(0))
    loss, slopes = contrastive_loss(torch.from_numpy(np.stack(energies, 1)), labels, settling.dynamics)
    for clamp, settled, slope in zip(clamps, shifts, slopes.numpy().T, strict=True):
        settling.clamp(clamp)
        settling.shifts = settled
        settling.evaluate()
        settling.learn(slope)
    return loss


class ExactProbe:
    """All classes share the upward sweep, and every error that the clamp does not enter."""

    def __init__(self, network: Network, dynamics: Dynamics) -> None:
        self.network, self.dynamics = network, dynamics

    def __call__(self, images: Tensor, labels: Tensor, noise: Noise) -> Reading:
        return self.at_steps(images, labels, noise, [self.dynamics.steps])[0]

    @np.errstate(all="ignore")
    def at_steps(self, images: Tensor, labels: Tensor, noise: Noise, steps: Sequence[int]) -> list[Reading]:
        settling = Settling(self.network, self.dynamics, as_array(images), many_clamps=True)
        columns: dict[int, list[Any]] = {step: [] for step in steps}
        unsettled: list[Array] = []

        def watch(step: int) -> None:
            if step == 0:
                unsettled.append(settling.energies().sum(0))
            if step in columns:
                found = [*settling.energies(), unsettled[-1], settling.movement()]
                columns[step].append(map(torch.from_numpy, found))

        for k in range(self.network.classes):
            settling.clamp(_one_hot(self.network, np.full(len(labels), k)))
            settling.settle(watch)
        logits = settling.logits if self.dynamics.has_logits else np.full_like(settling.layers[-1], np.nan)
        features = as_tensor(settling.layers[-2])
        return [gathered(columns[step], labels, torch.from_numpy(logits), features) for step in steps]

    @np.errstate(all="ignore")
    def follow(self, images: Tensor, classes: Tensor, show: Follow, noise: Noise) -> None:
        settling = started(self.network, images, classes, self.dynamics)

        def watch(_step: int) -> None:
            pairs = zip(settling.shifts[1:-1], settling.layers[1:-1], strict=True)
            shifts = [np.zeros_like(layer) if shift is None else shift for shift, layer in pairs]
            show(torch.from_numpy(settling.energies().sum(0)), list(map(torch.from_numpy, shifts)))

        settling.settle(watch)

    @np.errstate(all="ignore")
    def clamped(self, images: Tensor, classes: Tensor, noise: Noise) -> tuple[Tensor, Tensor]:
        """Each image's energy under one class, and its movement by layer."""
        settling = started(self.network, images, classes, self.dynamics)
        settling.settle()
        return torch.from_numpy(settling.energies().sum(0)), torch.from_numpy(settling.movement())
