"""The backbone's layers in their cheapest form. Off the CPU or outside float32 they are plain torch."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.grad import conv2d_weight

from pcprobe.network.exact import products, winograd
from pcprobe.network.exact.operations import as_array, as_tensor
from pcprobe.network.exact.vectors import LANES
from pcprobe.network.onednn import on_cpu_in_float32, product
from pcprobe.network.papers.kernels import kernels

# Row a of the 4×4 kernel sums the 3×3 kernel's rows that meet one upsampled pixel at offset a.
_OVERLAP = ((0, 0, 1), (0, 1, 1), (1, 1, 0), (1, 0, 0))


def _alone(value: Tensor) -> bool:
    """Whether the compiled products, which use one thread, are the quickest."""
    return on_cpu_in_float32(value) and torch.get_num_threads() == 1


def gram(matrix: Tensor) -> Tensor:
    """matrixᵀ @ matrix, without a gradient."""
    if _alone(matrix) and matrix.shape[1] % LANES == 0 and matrix.is_contiguous():
        return torch.from_numpy(products.gram(as_array(matrix)))
    return product(matrix.T, matrix)


def gelu_slope(upstream: Tensor, activation: Tensor) -> Tensor:
    """upstream · GELU′(activation)."""
    return torch.ops.aten.gelu_backward(upstream, activation)


def pixel_rows(feature_map: Tensor) -> Tensor:
    """A channels-last map as (image, element) without a copy. Flat tensors pass through."""
    return (feature_map.permute(0, 2, 3, 1) if feature_map.ndim == 4 else feature_map).flatten(1)


class UpsamplingConv:
    """Upsampling by 2 and a 3×3 convolution, as one 4×4 stride-2 transposed one: 2.25 times less work."""

    def __init__(self, conv: Any) -> None:
        overlap = conv.weight.new_tensor(_OVERLAP)
        self.conv, self.expansion = conv, torch.kron(overlap, overlap)
        kernel = conv.weight.detach().transpose(0, 1).flatten(2) @ self.expansion.T
        self.kernel = kernel.unflatten(2, (4, 4)).contiguous(memory_format=torch.channels_last)
        self.filters = None
        if _alone(conv.weight) and winograd.suits(conv.weight.shape):
            self.filters = winograd.UpsampledFilters(conv.weight.detach().numpy())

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
        kernel_slope = conv2d_weight(slope, self.kernel.shape, above, stride=2, padding=1)
        self.conv.weight.grad = self._folded(kernel_slope).contiguous().mul_(factor)
        self.conv.bias.grad = pixel_rows(slope).sum(0).view(-1, slope.shape[1]).sum(0).mul_(factor)


def block(below: Tensor, layers: Any) -> Tensor:
    """Convolution, BatchNorm, GELU and pooling. Pooling comes before GELU, which then has a quarter to do."""
    below = below.contiguous(memory_format=torch.channels_last)
    if not on_cpu_in_float32(below):
        return layers(below)
    conv, norm = layers[0], layers[1]
    if winograd.suits(conv.weight.shape) and _alone(below):
        convolved = _Convolve.apply(below, conv.weight)
    else:
        convolved = F.conv2d(below, conv.weight, padding=1).contiguous(memory_format=torch.channels_last)
    return F.gelu(_NormaliseAndPool.apply(convolved, conv.bias, norm.weight, norm.bias, norm))


class _Convolve(torch.autograd.Function):
    """Torch's convolution, which keeps exact ties for the pooling, with Winograd's form for its gradients."""

    @staticmethod
    def forward(ctx: Any, below: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(below, weight)
        return F.conv2d(below, weight, padding=1).contiguous(memory_format=torch.channels_last)

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> Any:
        (below, weight), slope = ctx.saved_tensors, as_array(upstream[0])
        below_slope = as_tensor(winograd.adjoint(weight.detach().numpy()).convolve(slope))
        return below_slope, torch.from_numpy(winograd.weight_gradient(as_array(below), slope))


def _array(feature_map: Tensor, *shape: int) -> np.ndarray:
    """A view of a channels-last map, with the image and row axes merged."""
    return feature_map.detach().permute(0, 2, 3, 1).view(-1, *shape, feature_map.shape[1]).numpy()


def _single(*values: np.ndarray) -> list[np.ndarray]:
    return [value.astype(np.float32) for value in values]


class _NormaliseAndPool(torch.autograd.Function):
    """The convolution's bias is folded in here: batch statistics cancel it, so its gradient is zero.

    The backward pass is that of training mode, and overwrites the input, so it can run only once.
    """

    @staticmethod
    def forward(ctx: Any, convolved: Tensor, bias: Tensor, gain: Tensor, shift: Tensor, norm: Any) -> Tensor:
        images, channels, rows, columns = convolved.shape
        loops, count = kernels(channels), images * rows * columns
        if norm.training:
            values, sums = _array(convolved, columns), np.zeros((2, channels))
            pivot = values[rows // 2].mean(0)
            loops.moments(values, values, pivot, pivot, sums)
            mean = pivot + sums[0] / count
            variance = np.maximum(sums[1] / count - (sums[0] / count) ** 2, 0)
            norm.running_mean.lerp_(bias.new_tensor(mean) + bias, norm.momentum)
            norm.running_var.lerp_(bias.new_tensor(variance * count / (count - 1)), norm.momentum)
        else:
            mean, variance = (norm.running_mean - bias).double().numpy(), norm.running_var.double().numpy()
        precision = 1 / np.sqrt(variance + norm.eps)
        scale = gain.numpy() * precision
        chosen = convolved.new_empty(images, rows // 2, columns // 2, channels).permute(0, 3, 1, 2)
        windows, pooled = _array(convolved, 2, columns // 2, 2), _array(chosen, columns // 2)
        raw, where = np.empty_like(pooled), np.empty(pooled.shape, np.uint8)
        loops.select(windows, *_single(scale, shift.numpy() - mean * scale), pooled, raw, where)
        ctx.save_for_backward(convolved)
        ctx.kept = (raw, where, mean, precision, scale, count)
        return chosen

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> Any:
        (convolved,), (raw, where, mean, precision, scale, count) = ctx.saved_tensors, ctx.kept
        _, columns, channels = where.shape
        loops, windows, sums = kernels(channels), _array(convolved, 2, columns, 2), np.zeros((2, channels))
        slope = _array(upstream[0].contiguous(memory_format=torch.channels_last), columns)
        loops.moments(slope, raw, *_single(np.zeros(channels), mean), sums)
        shift_slope, gain_slope = sums[0], sums[1] * precision
        tilt = -scale * precision * gain_slope / count
        loops.spread(windows, where, slope, *_single(scale, tilt, -scale * shift_slope / count - tilt * mean))
        slopes = map(torch.from_numpy, _single(np.zeros(channels), gain_slope, shift_slope))
        return convolved.detach(), *slopes, None
