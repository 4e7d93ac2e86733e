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

BATCHNORM_MOMENTUM = 0.1
SCALINGS = {
    "standardised": ((0.4914, 0.4822, 0.4465), (0.2470, 0.2435, 0.2616)),
    "symmetric": ((0.5, 0.5, 0.5), (0.5, 0.5, 0.5)),
}
"""The mean and the deviation of each channel, for pixels in [0, 1]."""


class Network(nn.Module):
    """A chain of layers: the image is layer 0, the latents follow, and the last has a unit per class.

    `up[n]` is the module that predicts layer n + 1 from layer n, and `down[n]` predicts layer n from
    layer n + 1. `down[0]` may be None if the image is never reconstructed.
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

    def inputs(self, batch: Split, scaling: str) -> tuple[Tensor, Tensor]:
        """Scaled images, laid out channels-last, and labels; on the network's device and in its precision."""
        like = self.like
        images, labels = (torch.as_tensor(array, device=like.device) for array in batch)
        terms = torch.tensor(SCALINGS[scaling], dtype=torch.float64, device=like.device)
        mean, deviation = terms.repeat(1, images.shape[2])
        rows = images.reshape(-1, len(mean)).to(like)
        rows.mul_((1 / (255 * deviation)).to(like)).sub_((mean / deviation).to(like))
        return rows.view(images.shape).permute(0, 3, 1, 2), labels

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
