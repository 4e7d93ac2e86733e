"""The papers' network: bottom-up maps V, which are its encoder, and top-down maps G, its generator."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor, nn

from pcprobe.errors import InputError
from pcprobe.network.architectures.kind import Task
from pcprobe.network.base import Network


class Backbone(Network):
    def __init__(self, channels: Sequence[int], hidden: int, task: Task) -> None:
        (colours, rows, columns), classes = task.shape, task.classes
        widths, depth = (colours, *channels), len(channels)
        if rows % 2**depth or columns % 2**depth:
            raise InputError(
                f"network.channels: {depth} blocks need images whose sides are multiples of {2**depth}, "
                f"not {rows}×{columns}"
            )
        shapes = [(width, rows >> n, columns >> n) for n, width in enumerate(channels, 1)]
        # The order in which the layers are made decides what a seed gives, and their keys name their tensors.
        v: Any = nn.ModuleDict()
        g: Any = nn.ModuleDict()
        for n in range(1, depth + 1):
            v[f"conv{n}"] = nn.Conv2d(widths[n - 1], widths[n], 3, padding=1)
            v[f"bn{n}"] = nn.BatchNorm2d(widths[n])
        v["fc1"], v["fc2"] = nn.Linear(math.prod(shapes[-1]), hidden), nn.Linear(hidden, classes)
        g["fc3"], g["fc2"] = nn.Linear(classes, hidden), nn.Linear(hidden, math.prod(shapes[-1]))
        down: list[nn.Module | None] = [nn.Sequential(g.fc2, nn.Unflatten(1, shapes[-1])), g.fc3]
        for n in reversed(range(depth)):
            if n == 0 and not task.reconstructs:
                down.insert(0, None)
            else:
                g[f"conv{n}"] = nn.Conv2d(widths[n + 1], widths[n], 3, padding=1)
                down.insert(0, nn.Sequential(nn.Upsample(scale_factor=2), g[f"conv{n}"]))
        blocks = [
            nn.Sequential(v[f"conv{n}"], v[f"bn{n}"], nn.GELU(), nn.MaxPool2d(2)) for n in range(1, depth + 1)
        ]
        super().__init__(classes, [*blocks, nn.Sequential(nn.Flatten(), v.fc1, nn.GELU()), v.fc2], down)
        self.encoder, self.generator, self.depth, self.shapes = v, g, depth, shapes


def described_by(tensors: Mapping[str, Tensor], shape: tuple[int, ...]) -> Backbone:
    """A backbone of the widths that a checkpoint's tensors have."""

    def width(name: str) -> int:
        if name not in tensors or tensors[name].ndim < 2:
            raise InputError(f"the checkpoint has no weight tensor {name}")
        return tensors[name].shape[0]

    channels = [width("encoder.conv1.weight")]
    while (name := f"encoder.conv{len(channels) + 1}.weight") in tensors:
        channels.append(width(name))
    hidden, classes = width("encoder.fc1.weight"), width("encoder.fc2.weight")
    return Backbone(channels, hidden, Task(shape, classes, reconstructs="generator.conv0.weight" in tensors))
