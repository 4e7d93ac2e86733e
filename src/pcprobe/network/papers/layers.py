"""The backbone's layers in their cheapest form. Off the CPU or outside float32 they are plain torch."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.grad import conv2d_weight

from pcprobe.network.exact import products
from pcprobe.network.exact.linear import upsampled_filters
from pcprobe.network.exact.maps import translated
from pcprobe.network.exact.operations import as_array, as_tensor
from pcprobe.network.exact.vectors import LANES
from pcprobe.network.onednn import on_cpu_in_float32, product

# Line a of the 4×4 kernel sums the 3×3 kernel's lines that meet one upsampled pixel at offset a.
_OVERLAP = np.array([[0, 0, 1], [0, 1, 1], [1, 1, 0], [1, 0, 0]], np.float32)
EXPANSION = np.kron(_OVERLAP, _OVERLAP)
"""Upsampling by 2 and a 3×3 kernel make a transposed convolution of stride 2, by this times the kernel."""


def alone(value: Tensor) -> bool:
    """Whether the compiled products, which use one thread, are the quickest."""
    return on_cpu_in_float32(value) and torch.get_num_threads() == 1


def gram(matrix: Tensor) -> Tensor:
    """matrixᵀ @ matrix, without a gradient."""
    if alone(matrix) and matrix.shape[1] % LANES == 0:
        return torch.from_numpy(products.gram(matrix.detach().numpy()))
    return product(matrix.T, matrix)


def gelu_slope(upstream: Tensor, activation: Tensor) -> Tensor:
    """upstream · GELU′(activation)."""
    return torch.ops.aten.gelu_backward(upstream, activation)


def pixel_rows(feature_map: Tensor) -> Tensor:
    """A channels-last map as (image, element) without a copy. Flat tensors pass through."""
    return (feature_map.permute(0, 2, 3, 1) if feature_map.ndim == 4 else feature_map).flatten(1)


class UpsamplingConv:
    """Upsampling by 2 and a 3×3 convolution: compiled, or as a 4×4 transposed one with a stride of 2."""

    def __init__(self, conv: Any) -> None:
        self.conv, self.expansion = conv, conv.weight.new_tensor(EXPANSION)
        self.filters = upsampled_filters(conv.weight.detach().numpy()) if alone(conv.weight) else None

    @cached_property
    def kernel(self) -> Tensor:
        kernel = self.conv.weight.detach().transpose(0, 1).flatten(2) @ self.expansion.T
        return kernel.unflatten(2, (4, 4)).contiguous(memory_format=torch.channels_last)

    def linear(self, above: Tensor) -> Tensor:
        if self.filters:
            return as_tensor(self.filters.convolve(as_array(above)))
        above = above.contiguous(memory_format=torch.channels_last)
        return F.conv_transpose2d(above, self.kernel, stride=2, padding=1)

    def error(self, below: Tensor, above: Tensor) -> Tensor:
        """below − G(above)."""
        error = self.linear(above)
        return torch.sub(below, error.add_(self.conv.bias[:, None, None]), out=error)

    def adjoint(self, error: Tensor) -> Tensor:
        if self.filters:
            return as_tensor(self.filters.back(as_array(error)))
        return F.conv2d(error, self.kernel, stride=2, padding=1)

    def _folded(self, kernel_slope: Tensor) -> Tensor:
        return (kernel_slope.flatten(2) @ self.expansion).transpose(0, 1).unflatten(2, (3, 3))

    def penalise_gain(self, size: tuple[int, ...], factor: float) -> float:
        """Add the gradient of factor · ½‖A‖², for this map's matrix A on `size` pixels, and return it."""
        uses = (self.kernel.new_tensor([side - 1, side, side, side - 1]) for side in size)
        slope = self.kernel * torch.outer(*uses) * factor
        self.conv.weight.grad += self._folded(slope)
        return (slope * self.kernel).sum().item() / 2

    def set_gradient(self, slope: Tensor, above: Tensor, factor: float) -> None:
        """Of a loss whose gradient at G(above) is factor · slope."""
        if self.filters:
            gradient = torch.from_numpy(self.filters.weight_gradient(as_array(above), as_array(slope)))
        else:
            gradient = self._folded(conv2d_weight(slope, self.kernel.shape, above, stride=2, padding=1))
        self.conv.weight.grad = gradient.contiguous().mul_(factor)
        self.conv.bias.grad = pixel_rows(slope).sum(0).view(-1, slope.shape[1]).sum(0).mul_(factor)


class Block:
    """Convolution, BatchNorm, GELU and pooling of `below`, by the exact solver's operations if they suit."""

    def __init__(self, layers: Any, below: Tensor, first: bool) -> None:
        """The `first` block's input is the image, which needs no gradient."""
        self.first, self.map = first, translated(layers) if on_cpu_in_float32(below) else None
        if self.map:
            convolution: Any = self.map.operations[0]
            convolution.compiled = alone(below)
            self.output = as_tensor(self.map.start(as_array(below)))
            if not torch.is_grad_enabled():
                self.map = None  # That frees the convolution's output.
        else:
            self.below = (
                below.detach().contiguous(memory_format=torch.channels_last).requires_grad_(not first)
            )
            self.graph = layers(self.below)
            self.output = self.graph.detach()

    def learn(self, slope: Tensor) -> Tensor | None:
        """Set the weights' `.grad` from the gradient at the output, and return that at the input."""
        if not self.map:
            # `backward(slope)` would first spend half a second importing SymPy.
            (self.graph * slope).sum().backward()
            return self.below.grad
        if self.first:
            self.map.learn(as_array(slope))
            return None
        return as_tensor(self.map.learn_and_back(as_array(slope)))


def warm_up() -> None:
    """Load the compiled loops for the protocol's widths now, rather than at their first use."""
    for channels in (32, 64):
        operations = translated(nn.BatchNorm2d(channels), nn.GELU(), nn.MaxPool2d(2))
        operations.learn_and_back(operations.start(np.zeros((1, 2, 2, channels), np.float32)))
