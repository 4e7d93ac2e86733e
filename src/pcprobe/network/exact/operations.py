"""Torch's layers, restated for displacements. Arrays are (image, unit) or (image, row, column, channel)."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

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


class Operation:
    """A function f, started at some x. No method changes an array that it was given or has returned."""

    learns = False

    def start(self, x: Array) -> Array:
        """f(x)"""
        raise NotImplementedError

    def move(self, shift: Array) -> Array:
        """Go to x + shift, and return f(x + shift) − f(x), with the relative precision of `shift`."""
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


class Pooling(Operation):
    """2×2 max-pooling of an activation, done before it, which leaves the activation a quarter of the work."""

    def __init__(self, activation: int) -> None:
        self.loop = kernels.pooling(activation)

    def _chosen(self, shift: Array | None) -> Array:
        change, self.where = aligned(*self.origin.shape), np.empty(self.origin.shape, np.uint8)
        self.loop(self.x, shift, self.origin, change, self.where)
        return change

    def start(self, x: Array) -> Array:
        images, rows, columns, channels = x.shape
        self.x, self.origin = x, np.zeros((images, rows // 2, columns // 2, channels), np.float32)
        self.origin = self._chosen(None)
        self.first_choice = self.where
        return self.origin

    def move(self, shift: Array) -> Array:
        return self._chosen(shift)

    def rest(self) -> None:
        self.where = self.first_choice

    def back(self, slope: Array) -> Array:
        out = aligned(*self.x.shape)
        out[:, 2 * slope.shape[1] :] = out[:, :, 2 * slope.shape[2] :] = 0
        kernels.unpool(slope, self.where, out)
        return out


class Reshaping(Operation):
    """Flatten or Unflatten. Torch puts the channels first."""

    def __init__(self, target: tuple[int, ...]) -> None:
        self.target = target

    @staticmethod
    def _reshaped(array: Array, shape: tuple[int, ...]) -> Array:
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

    def start(self, x: Array) -> Array:
        self.source = as_tensor(x).shape
        return self.move(x)

    def move(self, shift: Array) -> Array:
        return as_array(F.interpolate(as_tensor(shift), self.module.size, self.module.scale_factor))

    def back(self, slope: Array) -> Array:
        adjoint = torch.ops.aten.upsample_nearest2d_backward
        return as_array(adjoint(as_tensor(slope), slope.shape[1:3], self.source))


class Normalisation(Operation):
    """BatchNorm. In training, the batch's mean and variance move with its input."""

    learns = True

    def __init__(self, module: Any) -> None:
        self.module, self.gain = module, as_array(module.weight).astype(np.float64)

    def _combined(self, u: Array, v: Array, *factors: Any) -> Array:
        out = aligned(*u.shape)
        kernels.combine(u, v, np.array(np.broadcast_arrays(*factors), np.float32), out)
        return out

    def start(self, x: Array) -> Array:
        module, self.shape = self.module, x.shape
        rows = x.reshape(-1, x.shape[-1])
        if module.training:
            mean = kernels.channel_sums(rows, rows)[0] / len(rows)
        else:
            mean = as_array(module.running_mean)
        self.centred = rows - mean.astype(np.float32)
        if module.training:
            self.variance = kernels.channel_sums(self.centred, self.centred)[1] / len(rows)
            module.running_mean.lerp_(module.running_mean.new_tensor(mean), module.momentum)
            unbiased = self.variance * len(rows) / (len(rows) - 1)
            module.running_var.lerp_(module.running_var.new_tensor(unbiased), module.momentum)
        else:
            self.variance = as_array(module.running_var).astype(np.float64)
        self.rest()
        factors = self.gain * self.precision, 0, as_array(module.bias)
        return self._combined(self.centred, self.centred, *factors).reshape(self.shape)

    def rest(self) -> None:
        self.present, self.offset = self.centred, 0
        self.precision = (self.variance + self.module.eps) ** -0.5

    def move(self, shift: Array) -> Array:
        rows = shift.reshape(self.centred.shape)
        self.rest()
        if not self.module.training:
            return shift * (self.gain * self.precision).astype(np.float32)
        mean, square, product = kernels.channel_sums(rows, self.centred) / len(rows)
        growth = (2 * product + square - mean**2) * self.precision**2
        rescaling = self.precision * np.expm1(-np.log1p(growth) / 2)
        self.present, self.offset, self.precision = self.centred + rows, mean, self.precision + rescaling
        scale = self.gain * self.precision
        return self._combined(rows, self.centred, scale, self.gain * rescaling, -scale * mean).reshape(
            self.shape
        )

    def _sums(self, rows: Array) -> tuple[Array, Array]:
        """Σ slope, and Σ slope·x̂ for the normalised input x̂."""
        total, _, product = kernels.channel_sums(rows, self.present)
        return total, (product - total * self.offset) * self.precision

    def back(self, slope: Array) -> Array:
        rows, scale = slope.reshape(self.centred.shape), self.gain * self.precision
        if not self.module.training:
            return slope * scale.astype(np.float32)
        mean, along = (each / len(rows) for each in self._sums(rows))
        tilt = -scale * along * self.precision
        return self._combined(rows, self.present, scale, tilt, -scale * mean - tilt * self.offset).reshape(
            self.shape
        )

    def learn(self, slope: Array) -> None:
        total, along = self._sums(slope.reshape(self.centred.shape))
        add_gradient(self.module.bias, total)
        add_gradient(self.module.weight, along)
