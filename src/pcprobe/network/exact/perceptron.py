"""Discriminative PC in a narrow MLP, as one compiled call. It computes what settling.py does.

There, Python would take as long as the arithmetic. Here a block of images stays in the cache through all its
settling steps. Layers are counted from the first latent, and padded with zeros to whole vectors.
"""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch

from pcprobe.network.base import Network
from pcprobe.network.chain import Skip
from pcprobe.network.exact.kernels import activate, column_sums, compiled, displace, f32
from pcprobe.network.exact.linear import Dense
from pcprobe.network.exact.maps import translated
from pcprobe.network.exact.operations import Activation, Array, Reshaping
from pcprobe.network.exact.products import IN_CACHE, aligned, multiply, multiply_into, whole_vectors
from pcprobe.network.exact.vectors import LANES
from pcprobe.network.settings import Dynamics

BLOCK = 66
"""Images settled at a time: two blocks hold a batch of 128, and the product takes rows in sixes."""


class Descent(NamedTuple):
    steps: int
    step_size: float
    """Times α_disc."""
    momentum: float
    beta: float
    cross_entropy: bool
    scale: float
    """Turns an error into the slope of the loss."""


class Weights(NamedTuple):
    """For each map above the first: Wᵀ, W, and the bias as a row."""

    forward: Any
    adjoint: Any
    biases: Any


class Block(NamedTuple):
    """A matrix for each layer, with a row per image. The output counts as a layer."""

    inputs: Any
    """W·h + b"""
    starts: Any
    """h"""
    gains: Any
    """φ′ at the start."""
    shifts: Any
    speeds: Any
    errors: Any
    slopes: Any
    """The error, taken back through φ."""
    spare: Any


@compiled
def _cut(room: Any, used: Any, rows: Any, columns: Any) -> Any:
    """Matrices of zeros, cut from `room` after the `used[0]` elements that are taken."""
    found = []
    for n in range(len(rows)):
        part = room[used[0] : used[0] + rows[n] * columns[n]]
        for i in range(len(part)):
            part[i] = 0
        found.append(part.reshape((rows[n], columns[n])))
        used[0] += len(part)
    return found


@compiled
def _copy(source: Any, target: Any, factor: float) -> None:
    """As far as the smaller of the two reaches."""
    for row in range(min(len(source), len(target))):
        for column in range(min(source.shape[1], target.shape[1])):
            target[row, column] = f32(factor) * source[row, column]


@compiled
def _sweep(kind: int, first: Any, weights: Weights, block: Block) -> None:
    _copy(first, block.inputs[0], 1.0)
    for n in range(len(weights.forward)):
        activate(kind, block.inputs[n].ravel(), block.starts[n].ravel(), block.gains[n].ravel())
        above, bias = block.inputs[n + 1], weights.biases[n]
        multiply_into(block.starts[n], weights.forward[n], above, False)
        for row in range(len(above)):
            for unit in range(above.shape[1]):
                above[row, unit] += bias[0, unit]


@compiled
def _hidden_error(kind: int, weights: Weights, block: Block, n: int, source_moved: bool) -> None:
    shift, gain = block.shifts[n].ravel(), block.gains[n].ravel()
    error, slope = block.errors[n].ravel(), block.slopes[n].ravel()
    if source_moved:
        multiply_into(block.shifts[n - 1], weights.forward[n - 1], block.spare[n], False)
        origin = block.inputs[n].ravel(), block.starts[n].ravel(), gain
        displace(kind, origin, block.spare[n].ravel(), error, slope)
        for i in range(len(shift)):
            error[i] = shift[i] - error[i]
            slope[i] *= error[i]
    else:
        for i in range(len(shift)):
            error[i], slope[i] = shift[i], shift[i] * gain[i]


@compiled
def _advance(weights: Weights, block: Block, n: int, descent: Descent) -> None:
    multiply_into(block.slopes[n + 1], weights.adjoint[n], block.spare[n], False)
    shift, speed = block.shifts[n].ravel(), block.speeds[n].ravel()
    error, pull = block.errors[n].ravel(), block.spare[n].ravel()
    for i in range(len(shift)):
        speed[i] = f32(descent.momentum) * speed[i] + error[i] - pull[i]
        shift[i] -= f32(descent.step_size) * speed[i]


@compiled
def _top_error(logits: Any, change: Any, labels: Any, classes: int, descent: Descent, error: Any) -> float:
    """Set the negative slope of the top term at the output, and return the term's sum."""
    energy = 0.0
    for row in range(len(labels)):
        highest, total, mass = -np.inf, 0.0, 0.0
        for k in range(classes):
            error[row, k] = descent.beta * ((k == labels[row]) - logits[row, k])
            highest = max(highest, logits[row, k] + change[row, k])
        if not descent.cross_entropy:
            for k in range(classes):
                error[row, k] -= change[row, k]
                energy += error[row, k] ** 2 / 2
            continue
        for k in range(classes):
            total += np.exp(logits[row, k] + change[row, k] - highest)
            mass += np.float64(logits[row, k]) + error[row, k]
        for k in range(classes):
            clamp = np.float64(logits[row, k]) + error[row, k]
            log_probability = logits[row, k] + change[row, k] - highest - np.log(total)
            error[row, k] = clamp - mass * np.exp(log_probability)
            energy -= clamp * log_probability
    return energy


@compiled
def _settle(kind: int, weights: Weights, block: Block, labels: Any, classes: int, descent: Descent) -> float:
    """Returns the sum of the settled energies. After t steps, only the top t latents have moved."""
    top = len(weights.forward)
    for t in range(descent.steps + 1):
        lowest = max(top - t, 0)
        for n in range(lowest, top):
            _hidden_error(kind, weights, block, n, n > lowest)
        multiply_into(block.shifts[top - 1], weights.forward[top - 1], block.spare[top], False)
        energy = _top_error(block.inputs[top], block.spare[top], labels, classes, descent, block.slopes[top])
        if t < descent.steps:
            for n in range(max(lowest - 1, 0), top):
                _advance(weights, block, n, descent)
    for n in range(top):
        for squares in column_sums(block.errors[n], block.errors[n])[1]:
            energy += squares / 2
    return energy


@compiled
def _step(kind: int, first: Any, labels: Any, flat: Any, widths: Any, descent: Descent, room: Any) -> float:
    """`first` is the first layer's W·x + b, and `flat` has each further W and b.

    They are overwritten with the loss's slopes at them. Returns the sum of the images' energies.
    """
    top, used, at = len(widths) - 1, np.zeros(1, np.int64), 0
    padded = np.array([whole_vectors(width) for width in widths])
    below, above, ones = padded[:-1], padded[1:], np.full(top, 1)
    weights = Weights(
        _cut(room, used, below, above), _cut(room, used, above, below), _cut(room, used, ones, above)
    )
    matrices, biases = [], []
    for n in range(top):
        rows, columns = widths[n + 1], widths[n]
        matrices.append(flat[at : at + rows * columns].reshape((rows, columns)))
        biases.append(flat[at + rows * columns : at + rows * (columns + 1)].reshape((1, rows)))
        at += rows * (columns + 1)
        _copy(matrices[n], weights.adjoint[n], 1.0)
        _copy(weights.adjoint[n].T, weights.forward[n], 1.0)
        _copy(biases[n], weights.biases[n], 1.0)

    whole = np.full(top + 1, len(labels))
    latents, slopes, energy = _cut(room, used, whole, padded), _cut(room, used, whole, padded), 0.0
    for start in range(0, len(labels), BLOCK):
        end, reused = min(start + BLOCK, len(labels)), used.copy()
        parts = [_cut(room, reused, np.full(top + 1, end - start), padded) for _ in range(6)]
        own_latents, own_slopes = [z[start:end] for z in latents], [g[start:end] for g in slopes]
        block = Block(parts[0], own_latents, parts[1], parts[2], parts[3], parts[4], own_slopes, parts[5])
        _sweep(kind, first[start:end], weights, block)
        energy += _settle(kind, weights, block, labels[start:end], widths[top], descent)
        for n in range(top):
            latent, shift = own_latents[n].ravel(), block.shifts[n].ravel()
            for i in range(len(latent)):
                latent[i] += shift[i]

    _copy(slopes[0], first, descent.scale)
    for n in range(top):
        multiply_into(slopes[n + 1].T, latents[n], weights.adjoint[n], False)
        _copy(weights.adjoint[n], matrices[n], descent.scale)
        _copy(column_sums(slopes[n + 1], slopes[n + 1])[:1], biases[n], descent.scale)
    return energy


class Perceptron:
    """The layers of a network that is one."""

    def __init__(self, kind: int, layers: list[Any]) -> None:
        self.kind, self.widths = kind, np.array([layer.out_features for layer in layers])
        self.parameters = [value for layer in layers for value in (layer.weight, layer.bias)]
        padded = self.widths + LANES
        self.fixed_room = int(2 * padded[1:] @ padded[:-1] + (6 * BLOCK + 1) * padded.sum())
        self.room_per_image = int(2 * padded.sum())

    def gradients(self, images: Array, labels: Array, dynamics: Dynamics, beta: float) -> float:
        """Set every `.grad`, and return the mean energy. `images` are flat."""
        weight, bias, *further = (value.detach().numpy() for value in self.parameters)
        first, flat = multiply(images, weight.T), np.concatenate(further, axis=None)
        first += bias
        descent = Descent(
            steps=dynamics.steps,
            step_size=float(dynamics.step_size * dynamics.alpha_disc),
            momentum=float(dynamics.momentum),
            beta=float(beta),
            cross_entropy=dynamics.loss == "cross_entropy",
            scale=-dynamics.alpha_disc / (beta * len(labels)),
        )
        room = aligned(self.fixed_room + self.room_per_image * len(labels))
        energy = _step(self.kind, first, labels, flat, self.widths, descent, room)
        found, at = [multiply(first.T, images), first.sum(0)], 0
        for each in further:
            found.append(flat[at : at + each.size].reshape(each.shape))
            at += each.size
        for parameter, gradient in zip(self.parameters, found, strict=True):
            parameter.grad = torch.from_numpy(gradient)
        return dynamics.alpha_disc * energy / len(labels)


_KNOWN: WeakKeyDictionary[Network, Perceptron | None] = WeakKeyDictionary()


def _recognised(network: Network) -> Perceptron | None:
    if any(isinstance(each, Skip) for each in network.modules()):
        return None
    maps: list[Any] = [list(translated(step).leaves()) for step in network.up]
    hidden = [[Dense, Activation]] * (len(maps) - 2)
    if [list(map(type, each)) for each in maps] != [[Reshaping, Dense, Activation], *hidden, [Dense]]:
        return None
    kinds = {each[-1].kind for each in maps[:-1]}
    layers = [maps[0][1].module, *(each[0].module for each in maps[1:])]
    narrow = all(layer.weight.numel() <= IN_CACHE for layer in layers[1:])
    biased = all(layer.bias is not None for layer in layers)
    return Perceptron(kinds.pop(), layers) if len(kinds) == 1 and narrow and biased else None


def perceptron(network: Network) -> Perceptron | None:
    if network not in _KNOWN:
        _KNOWN[network] = _recognised(network)
    return _KNOWN[network]
