"""Torch's layers, restated for displacements. Arrays are (image, unit) or (image, row, column, channel)."""

import math
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.modules.utils import _pair

from pcprobe.network.exact import kernels
from pcprobe.network.exact.products import aligned

Array = np.ndarray


def as_array(tensor: Tensor) -> Array:
    values = tensor.detach()
    return (values.permute(0, 2, 3, 1) if values.ndim == 4 else values).contiguous().numpy()


def as_tensor(array: Array) -> Tensor:
    tensor = torch.from_numpy(array)
    return tensor.permute(0, 3, 1, 2) if tensor.ndim == 4 else tensor


def add_gradient(parameter: Any, gradient: Array) -> None:
    found = torch.from_numpy(np.ascontiguousarray(gradient, np.float32))
    parameter.grad = found if parameter.grad is None else parameter.grad.add_(found)


def lines(array: Array) -> Array:
    """A matrix, with a row for each line of pixels. A loop over a few channels would not fill a vector."""
    return array.reshape(math.prod(array.shape[:2]), -1) if array.ndim == 4 else array


def along_lines(array: Array, *by_channel: Any) -> Array:
    """A row for each of `by_channel`, with its value for each column of `lines(array)`."""
    found = np.empty((len(by_channel), *array.shape[2:-1], array.shape[-1]), np.float32)
    for row, values in zip(found, by_channel, strict=True):
        row[:] = values
    return found.reshape(len(found), -1)


def channel_sums(u: Array, v: Array, u_pivot: Any = 0, v_pivot: Any = 0) -> Array:
    """Σu, Σu² and Σuv for each channel, in float64, where u and v are less their pivots."""
    sums = kernels.column_sums(lines(u), lines(v), along_lines(u, u_pivot, v_pivot))
    return sums.reshape(3, -1, u.shape[-1]).sum(1)


class Operation:
    """A function f, started at some x. No method changes an array that it was given or has returned."""

    learns = False

    def start(self, x: Array) -> Array:
        """f(x)"""
        raise NotImplementedError

    def move(self, shift: Array) -> Array:
        """Go to x + shift, and return f(x + shift) − f(x), with the relative precision of `shift`.

        No operation keeps what it returns here.
        """
        raise NotImplementedError

    def rest(self) -> Array | None:
        """Go back to x. That changes nothing, which is None, unless the weights have changed."""
        return None

    def back(self, slope: Array) -> Array:
        """The gradient at the input, from that at the output."""
        raise NotImplementedError

    def learn(self, slope: Array) -> None:
        """Add to the weights' `.grad`."""

    def learn_and_back(self, slope: Array) -> Array:
        self.learn(slope)
        return self.back(slope)


class Activation(Operation):
    def __init__(self, kind: int) -> None:
        self.kind = kind

    def start(self, x: Array) -> Array:
        value, self.slope = aligned(2, *x.shape)
        self.origin = x.ravel(), value.ravel(), self.slope.ravel()
        kernels.activate(self.kind, *self.origin)
        return value

    def move(self, shift: Array) -> Array:
        change, self.slope = aligned(2, *shift.shape)
        kernels.displace(self.kind, self.origin, shift.ravel(), change.ravel(), self.slope.ravel())
        return change

    def rest(self) -> None:
        self.slope = self.origin[2].reshape(self.slope.shape)

    def back(self, slope: Array) -> Array:
        return slope * self.slope


def _transposed(matrices: Array) -> Array:
    count, rows, columns = matrices.shape
    if rows == 1 or columns == 1:
        return matrices.reshape(count, columns, rows)
    out = aligned(count, columns, rows)
    kernels.transpose(matrices, out)
    return out


class Reshaping(Operation):
    """Flatten or Unflatten. Torch puts the channels first."""

    def __init__(self, target: tuple[int, ...]) -> None:
        self.target = target

    @staticmethod
    def _reshaped(array: Array, shape: tuple[int, ...]) -> Array:
        if array.ndim == 4 and len(shape) == 1:
            return _transposed(array.reshape(len(array), -1, array.shape[3])).reshape(len(array), -1)
        if array.ndim == 2 and len(shape) == 3:
            channels, rows, columns = as_tensor(array).unflatten(1, shape).shape[1:]
            return _transposed(array.reshape(len(array), channels, -1)).reshape(-1, rows, columns, channels)
        return as_array(as_tensor(array).reshape(len(array), *shape))

    def start(self, x: Array) -> Array:
        self.source = tuple(as_tensor(x).shape[1:])
        return self.move(x)

    def move(self, shift: Array) -> Array:
        return self._reshaped(shift, self.target)

    def back(self, slope: Array) -> Array:
        return self._reshaped(slope, self.source)


class Upsampling(Operation):
    def __init__(self, module: Any) -> None:
        self.module = module

    def doubles(self, x: Array) -> bool:
        _, rows, columns, _ = x.shape
        return self.module.size is None or tuple(_pair(self.module.size)) == (2 * rows, 2 * columns)

    def start(self, x: Array) -> Array:
        self.source = as_tensor(x).shape
        return self.move(x)

    def move(self, shift: Array) -> Array:
        return as_array(F.interpolate(as_tensor(shift), self.module.size, self.module.scale_factor))

    def back(self, slope: Array) -> Array:
        adjoint = torch.ops.aten.upsample_nearest2d_backward
        return as_array(adjoint(as_tensor(slope), slope.shape[1:3], self.source))
