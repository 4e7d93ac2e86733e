"""The backbone: bottom-up maps V and top-down maps G between the latents z."""

import math
from collections.abc import Mapping
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pcprobe.errors import InputError
from pcprobe.network.settings import Architecture

SIDE = 32
BATCHNORM_MOMENTUM = 0.1


class Backbone(nn.Module):
    """Convolution blocks, one hidden layer and the logits, mirrored by a linear generator.

    Levels count from the image: `up(0, ·)` is V1, and `down(0, ·)` is G1, which predicts z1.
    A network that reconstructs the image also has `down(-1, ·)`, G0.
    """

    def __init__(self, architecture: Architecture, classes: int, reconstructs: bool = False) -> None:
        super().__init__()
        widths = (3, *architecture.channels)
        self.depth, self.classes = len(architecture.channels), classes
        self.shapes = [(width, SIDE >> n, SIDE >> n) for n, width in enumerate(widths) if n]
        features = math.prod(self.shapes[-1])
        self.encoder: Any = nn.ModuleDict()
        self.generator: Any = nn.ModuleDict()
        for n in range(1, self.depth + 1):
            self.encoder[f"conv{n}"] = nn.Conv2d(widths[n - 1], widths[n], 3, padding=1)
            self.encoder[f"bn{n}"] = nn.BatchNorm2d(widths[n])
        self.encoder["fc1"] = nn.Linear(features, architecture.hidden)
        self.encoder["fc2"] = nn.Linear(architecture.hidden, classes)
        self.generator["fc3"] = nn.Linear(classes, architecture.hidden)
        self.generator["fc2"] = nn.Linear(architecture.hidden, features)
        for n in range(self.depth - 1, -1 if reconstructs else 0, -1):
            self.generator[f"conv{n}"] = nn.Conv2d(widths[n + 1], widths[n], 3, padding=1)

    def block(self, level: int) -> tuple[Any, Any]:
        return self.encoder[f"conv{level + 1}"], self.encoder[f"bn{level + 1}"]

    def up(self, level: int, below: Tensor, momentum: float = 0.0) -> Tensor:
        """In training mode, the running statistics move by `momentum`."""
        if level > self.depth:
            return self.encoder.fc2(below)
        if level == self.depth:
            return F.gelu(self.encoder.fc1(below.flatten(1)))
        conv, norm = self.block(level)
        return plain_block(conv(below), norm, momentum)

    def down(self, level: int, above: Tensor) -> Tensor:
        if level == self.depth:
            return self.generator.fc3(above)
        if level == self.depth - 1:
            return self.generator.fc2(above).unflatten(1, self.shapes[-1])
        return self.generator[f"conv{level + 1}"](F.interpolate(above, scale_factor=2))

    def sweep(self, images: Tensor, momentum: float = 0.0) -> tuple[list[Tensor], Tensor]:
        """The feedforward latents h, and the logits."""
        values = [images]
        for level in range(self.depth + 2):
            values.append(self.up(level, values[-1], momentum))
        return values[1:-1], values[-1]

    @property
    def like(self) -> Tensor:
        """A tensor on the network's device, and in its precision."""
        return self.encoder.fc2.weight

    def one_hot(self, labels: Tensor) -> Tensor:
        return F.one_hot(labels, self.classes).to(self.like)

    def tensors(self) -> dict[str, Tensor]:
        """The weights and running statistics, by their names in a checkpoint."""
        return {name: value for name, value in self.state_dict().items() if value.is_floating_point()}

    def load(self, tensors: Mapping[str, Tensor]) -> None:
        for name, target in self.tensors().items():
            if name not in tensors:
                raise InputError(f"the checkpoint has no tensor {name}")
            if tensors[name].shape != target.shape:
                raise InputError(f"{name} has shape {list(tensors[name].shape)}, not {list(target.shape)}")
            target.copy_(tensors[name])


def plain_block(convolved: Tensor, norm: Any, momentum: float) -> Tensor:
    """BatchNorm, GELU and 2×2 max-pooling."""
    tracked = momentum > 0 or not norm.training
    mean, variance = (norm.running_mean, norm.running_var) if tracked else (None, None)
    normalised = F.batch_norm(
        convolved, mean, variance, norm.weight, norm.bias, norm.training, momentum, norm.eps
    )
    return F.max_pool2d(F.gelu(normalised), 2)


def initialised(architecture: Architecture, classes: int, seed: int, reconstructs: bool = False) -> Backbone:
    """On the CPU, so that a seed gives the same start on every device."""
    with torch.random.fork_rng(devices=[]), torch.device("cpu"):
        torch.default_generator.manual_seed(seed)
        return Backbone(architecture, classes, reconstructs)


def epoch_prefix(epoch: int) -> str:
    """How a checkpoint's names begin for the network as it was after an earlier epoch."""
    return f"epoch-{epoch}/"


def from_tensors(tensors: Mapping[str, Tensor], epoch: int | None = None) -> Backbone:
    """The network that a checkpoint describes, in float32 whatever precision it was stored in."""
    if epoch:
        prefix = epoch_prefix(epoch)
        tensors = {
            name.removeprefix(prefix): each for name, each in tensors.items() if name.startswith(prefix)
        }

    def width(name: str) -> int:
        if name not in tensors or tensors[name].ndim < 2:
            raise InputError(f"the checkpoint has no weight tensor {name}")
        return tensors[name].shape[0]

    channels = [width("encoder.conv1.weight")]
    while (name := f"encoder.conv{len(channels) + 1}.weight") in tensors:
        channels.append(width(name))
    architecture = Architecture(channels=tuple(channels), hidden=width("encoder.fc1.weight"))
    network = Backbone(architecture, width("encoder.fc2.weight"), "generator.conv0.weight" in tensors)
    network.load(tensors)
    for name, value in network.tensors().items():
        if not value.isfinite().all():
            raise InputError(f"the checkpoint's {name} is not finite")
    return network
