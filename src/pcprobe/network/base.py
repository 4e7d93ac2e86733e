"""What training, the solvers and the probe know of a network. docs/networks.md shows how to write one."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from pcprobe.data.batches import Split
from pcprobe.errors import InputError
from pcprobe.network.pixels import CIFAR_STATISTICS, scaled

BATCHNORM_MOMENTUM = 0.1


class Network(nn.Module):
    """A chain of layers: the image is layer 0, the latents follow, and the last has a unit per class.

    `up[n]` is the module that predicts layer n + 1 from layer n, and `down[n]` predicts layer n from layer
    n + 1. `down` may be empty if the energy has no top-down terms, and `down[0]` None if none predicts the
    image. In an `nn.ModuleList`, their tensors are named by their place in it.
    """

    def __init__(self, classes: int, up: Any, down: Any) -> None:
        super().__init__()
        self.classes, self.up, self.down = classes, up, down
        self.norms = [each for step in up for each in step.modules() if isinstance(each, _BatchNorm)]
        for norm in self.norms:
            norm.momentum = 0.0

    @contextmanager
    def tracking(self, momentum: float) -> Iterator[None]:
        """Settling passes through each map many times, so running statistics move only within this."""
        for norm in self.norms:
            norm.momentum = momentum
        yield
        for norm in self.norms:
            norm.momentum = 0.0

    def sweep(self, images: Tensor) -> tuple[list[Tensor], Tensor]:
        """The feedforward latents h, and the logits."""
        values = [images]
        for step in self.up:
            values.append(step(values[-1]))
        return values[1:-1], values[-1]

    @property
    def like(self) -> Tensor:
        """A tensor on the network's device, and in its precision."""
        return next(self.parameters())

    def standardise(self, statistics: Tensor) -> None:
        """Keep the training images' mean and deviation by channel with the weights, for the scaling `own`."""
        self.register_buffer("pixel_statistics", statistics)

    def inputs(self, batch: Split, scaling: str) -> tuple[Tensor, Tensor]:
        """Scaled images, laid out channels-last, and labels; on the network's device and in its precision."""
        like, channels = self.like, batch.shape[0]
        statistics: Any = ((0.5,) * channels,) * 2
        if scaling == "own":
            statistics = tuple(map(tuple, self.get_buffer("pixel_statistics").tolist()))
        elif scaling == "standardised":
            if channels != 3:
                raise InputError("scaling: standardised is for RGB images; use own or symmetric")
            statistics = CIFAR_STATISTICS
        return scaled(batch.images, statistics, like), torch.as_tensor(batch.labels, device=like.device)

    def one_hot(self, labels: Tensor) -> Tensor:
        return F.one_hot(labels, self.classes).to(self.like)

    def tensors(self) -> dict[str, Tensor]:
        """The weights and running statistics, by their names in a checkpoint."""
        return {name: value for name, value in self.state_dict().items() if "num_batches_tracked" not in name}

    def load(self, tensors: Mapping[str, Tensor]) -> None:
        for name, target in self.tensors().items():
            if name not in tensors:
                raise InputError(f"the checkpoint has no tensor {name}")
            if tensors[name].shape != target.shape:
                raise InputError(f"{name} has shape {list(tensors[name].shape)}, not {list(target.shape)}")
            if not target.copy_(tensors[name]).isfinite().all():
                raise InputError(f"the checkpoint's {name} is not finite")
