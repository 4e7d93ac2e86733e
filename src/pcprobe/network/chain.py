"""Lay out a network layer by layer, from the image up. The architectures are written with this."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from torch import Tensor, nn

from pcprobe.errors import InputError
from pcprobe.network.architectures.kind import Layered, Task
from pcprobe.network.base import Network

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "gelu": nn.GELU,
    "gelu_tanh": partial(nn.GELU, "tanh"),
    "relu": nn.ReLU,
    "leaky_relu": nn.LeakyReLU,
    "tanh": nn.Tanh,
    "hard_tanh": nn.Hardtanh,
}
Shape = tuple[int, ...]


class Skip(nn.Sequential):
    """Its input, plus what its layers make of that."""

    def forward(self, below: Tensor) -> Tensor:
        return below + super().forward(below)


def _linear(source: Shape, target: Shape) -> list[nn.Module]:
    """Between two feature maps, a 3×3 convolution that keeps their size; otherwise a dense layer."""
    if len(source) == len(target) == 3:
        return [nn.Conv2d(source[0], target[0], 3, padding=1)]
    layers: list[nn.Module] = [nn.Linear(math.prod(source), math.prod(target))]
    if len(source) == 3:
        layers.insert(0, nn.Flatten())
    if len(target) == 3:
        layers.append(nn.Unflatten(1, target))
    return layers


class Chain:
    def __init__(self, task: Task, design: Layered) -> None:
        self.task, self.design = task, design
        self.shapes: list[Shape] = [task.shape]
        self.up: list[nn.Module] = []

    def _activated(self, target: Shape) -> list[nn.Module]:
        layers = _linear(self.shapes[-1], target)
        if self.design.batch_norm:
            layers.append(nn.BatchNorm2d(target[0]) if len(target) == 3 else nn.BatchNorm1d(target[0]))
        return [*layers, ACTIVATIONS[self.design.activation]()]

    def _add(self, step: nn.Module, shape: Shape) -> None:
        self.up.append(step)
        self.shapes.append(shape)

    def dense(self, width: int) -> None:
        self._add(nn.Sequential(*self._activated((width,))), (width,))

    def convolution(self, width: int, pooled: bool) -> None:
        _, rows, columns = self.shapes[-1]
        layers = self._activated((width, rows, columns))
        if pooled:
            layers.append(nn.MaxPool2d(2))
            rows, columns = rows // 2, columns // 2
        if not rows or not columns:
            size = "×".join(map(str, self.task.shape[1:]))
            raise InputError(f"network.channels: images of {size} are too small to be pooled so often")
        self._add(nn.Sequential(*layers), (width, rows, columns))

    def residual(self, blocks: int) -> None:
        shape = self.shapes[-1]
        for _ in range(blocks):
            self._add(Skip(*self._activated(shape), *_linear(shape, shape)), shape)

    def _mirror(self, level: int, below: Shape, above: Shape) -> nn.Module:
        """The top-down map of a layer. That which predicts the image is linear."""
        activation = ACTIVATIONS[self.design.activation]
        if isinstance(self.up[level], Skip):
            return Skip(*_linear(above, below), activation(), *_linear(below, below))
        layers = _linear(above, below)
        if len(above) == 3 and above[1:] != below[1:]:
            layers.insert(0, nn.Upsample(below[1:]))
        if level > 0:
            layers.append(activation())
        return nn.Sequential(*layers)

    def network(self) -> Network:
        """Add the linear output. Top-down maps are drawn last, so a seed gives every rule the same start."""
        output = (self.task.classes,)
        self._add(nn.Sequential(*_linear(self.shapes[-1], output)), output)
        pairs = enumerate(pairwise(self.shapes)) if self.task.generates else ()
        down = [self._mirror(level, below, above) for level, (below, above) in pairs]
        return Network(self.task.classes, nn.ModuleList(self.up), nn.ModuleList(down))
