"""BatchNorm, restated for displacements. In training, the batch's mean and variance move with its input."""

from typing import Any

import numpy as np

from pcprobe.network.exact import kernels
from pcprobe.network.exact.operations import (
    Array,
    Operation,
    add_gradient,
    along_lines,
    as_array,
    channel_sums,
    lines,
)
from pcprobe.network.exact.pooling import Pooling
from pcprobe.network.exact.products import aligned


def _combined(u: Array, v: Array, factors: tuple[Any, ...]) -> Array:
    """a·u + b·(v − m) + c, for the `factors` a, b, m and c of each channel."""
    out = aligned(*u.shape)
    kernels.combine(lines(u), lines(v), along_lines(u, *factors), lines(out))
    return out


class Normalisation(Operation):
    learns = True

    def __init__(self, module: Any) -> None:
        self.module, self.bias = module, as_array(module.bias)
        self.gain = as_array(module.weight).astype(np.float64)

    def _kept(self, x: Array) -> Array:
        """The inputs that have an output."""
        return x

    def _kept_change(self, shift: Array) -> Array:
        return shift

    def _spread(self, slope: Array, factors: tuple[Any, ...]) -> Array:
        """a·slope + b·(the present input − m) + c, at every input."""
        return _combined(slope, self.present if self.module.training else slope, factors)

    def _measure(self, x: Array) -> tuple[Array, Array]:
        """The batch's mean and variance, which also move the running statistics."""
        module, pixels = self.module, x.reshape(self.count, -1)
        # About a rough mean, one pass is precise enough for both.
        pivot = pixels[:: self.count // 61 + 1].mean(0)
        offset, square, _ = channel_sums(x, x, pivot) / self.count
        mean, variance = pivot + offset, np.maximum(square - offset**2, 0)
        unbiased = variance * self.count / (self.count - 1)
        module.running_mean.lerp_(module.running_mean.new_tensor(mean), module.momentum)
        module.running_var.lerp_(module.running_var.new_tensor(unbiased), module.momentum)
        return mean.astype(np.float32), variance

    def start(self, x: Array) -> Array:
        self.x, self.count = x, x.size // x.shape[-1]
        if self.module.training:
            self.mean, variance = self._measure(x)
        else:
            self.mean = as_array(self.module.running_mean)
            variance = as_array(self.module.running_var).astype(np.float64)
        self.first_precision = (variance + self.module.eps) ** -0.5
        self.mean_shift, self.precision = 0, self.first_precision
        self.origin = self._kept(x)
        self.rest()
        return _combined(self.origin, self.origin, (0, self.scale, self.mean, self.bias))

    @property
    def scale(self) -> Array:
        return self.gain * self.precision

    def rest(self) -> None:
        self.shift: Array | None = None
        self.change: Array | None = None
        self.mean_shift, self.precision = 0, self.first_precision

    @property
    def present(self) -> Array:
        return self.origin if self.change is None else self.origin + self.change

    def move(self, shift: Array) -> Array:
        if not self.module.training:
            self.change = self._kept_change(shift)
            return _combined(self.change, self.change, (self.scale, 0, 0, 0))
        mean, square, product = channel_sums(shift, self.x, 0, self.mean) / self.count
        growth = (2 * product + square - mean**2) * self.first_precision**2
        rescaling = self.first_precision * np.expm1(-np.log1p(growth) / 2)
        self.shift, self.mean_shift, self.precision = shift, mean, self.first_precision + rescaling
        self.change = self._kept_change(shift)
        return _combined(
            self.change, self.origin, (self.scale, self.gain * rescaling, self.mean, -self.scale * mean)
        )

    def _sums(self, slope: Array) -> tuple[Array, Array]:
        """The gradients of the bias and the gain: Σ slope, and Σ slope·x̂ for the normalised input x̂."""
        total, _, product = channel_sums(slope, self.present, 0, self.mean)
        return total, (product - total * self.mean_shift) * self.precision

    def _back(self, slope: Array, total: Array, along: Array) -> Array:
        tilt = -self.scale * self.precision * along / self.count
        constant = -self.scale * total / self.count - tilt * self.mean_shift
        return self._spread(slope, (self.scale, tilt, self.mean, constant))

    def back(self, slope: Array) -> Array:
        if not self.module.training:
            return self._spread(slope, (self.scale, 0, 0, 0))
        return self._back(slope, *self._sums(slope))

    def _learnt(self, slope: Array) -> tuple[Array, Array]:
        total, along = self._sums(slope)
        add_gradient(self.module.bias, total)
        add_gradient(self.module.weight, along)
        return total, along

    def learn(self, slope: Array) -> None:
        self._learnt(slope)

    def learn_and_back(self, slope: Array) -> Array:
        sums = self._learnt(slope)
        return self._back(slope, *sums) if self.module.training else self.back(slope)


class PooledNormalisation(Normalisation):
    """BatchNorm and then pooling. The statistics are of all inputs, but only those chosen are normalised."""

    def __init__(self, module: Any, pooling: Pooling) -> None:
        super().__init__(module)
        self.pooling = pooling

    def _affine(self) -> tuple[Array, Array]:
        return self.scale, self.bias - self.scale * (self.mean + self.mean_shift)

    def _kept(self, x: Array) -> Array:
        return self.pooling.start(x, self._affine())

    def _kept_change(self, shift: Array) -> Array:
        return self.pooling.move(shift, self._affine())

    def _spread(self, slope: Array, factors: tuple[Any, ...]) -> Array:
        return self.pooling.spread(slope, factors, self.x if self.module.training else None, self.shift)

    def rest(self) -> None:
        super().rest()
        self.pooling.rest()
