"""Dense layers and convolutions, restated for displacements."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch.nn.grad import conv2d_input, conv2d_weight

from pcprobe.network.exact import kernels, winograd
from pcprobe.network.exact.operations import Array, Operation, Upsampling, add_gradient, as_array, as_tensor
from pcprobe.network.exact.products import aligned, is_small, multiply
from pcprobe.network.exact.vectors import LANES

Map = Callable[[Array], Array]


class Linear(Operation):
    """W·x + b. Subclasses say how W is applied."""

    learns = True
    bias_cancels = False
    """Whether a batch's mean is taken from the output, which leaves the bias no gradient."""

    def __init__(self, module: Any) -> None:
        self.module, self.weight = module, module.weight.detach().numpy()
        self.bias = None if module.bias is None else module.bias.detach().numpy()
        self.drift: Array | None = None
        self._forward: Map | None = None
        self._adjoint: Map | None = None

    def apply(self, x: Array, weight: Array) -> Array:
        raise NotImplementedError

    def forward_map(self) -> Map:
        """`apply` with the layer's weights, prepared for many calls."""
        raise NotImplementedError

    def adjoint_map(self) -> Map:
        raise NotImplementedError

    def weight_gradient(self, x: Array, slope: Array) -> Array:
        raise NotImplementedError

    def start(self, x: Array) -> Array:
        self.x, self.output = x, self.apply(x, self.weight)
        self.shift: Array | None = None
        if self.bias is not None:
            self.output += self.bias
        return self.output

    def hold(self) -> None:
        """Remember the weights, which are about to change."""
        self.held = self.weight.copy(), np.array(0 if self.bias is None else self.bias)

    def refresh(self) -> None:
        """Take up the change of the weights since `hold`."""
        self.drift = self.apply(self.x, self.weight - self.held[0])
        if self.bias is not None:
            self.drift += self.bias - self.held[1]
        self._forward = self._adjoint = None

    def move(self, shift: Array) -> Array:
        self.shift, self._forward = shift, self._forward or self.forward_map()
        change = self._forward(shift)
        if self.drift is not None:
            change += self.drift
        return change

    def rest(self) -> Array | None:
        self.shift = None
        return self.drift

    def back(self, slope: Array) -> Array:
        self._adjoint = self._adjoint or self.adjoint_map()
        return self._adjoint(slope)

    def learn(self, slope: Array) -> None:
        x = self.x if self.shift is None else self.x + self.shift
        add_gradient(self.module.weight, self.weight_gradient(x, slope))
        if self.bias is not None:
            rows = slope.reshape(-1, len(self.bias))
            total = np.zeros_like(self.bias) if self.bias_cancels else kernels.channel_sums(rows, rows)[0]
            add_gradient(self.module.bias, total)


class Dense(Linear):
    def apply(self, x: Array, weight: Array) -> Array:
        return multiply(x, weight.T)

    def forward_map(self) -> Map:
        transposed = self.weight.T
        if is_small(transposed):
            transposed = aligned(*transposed.shape)
            transposed[:] = self.weight.T
        return lambda x: multiply(x, transposed)

    def adjoint_map(self) -> Map:
        return partial(multiply, b=self.weight)

    def weight_gradient(self, x: Array, slope: Array) -> Array:
        return multiply(slope.T, x)


class Convolution(Linear):
    """The start is torch's, which keeps exact ties. The rest uses Winograd's form where that applies."""

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.geometry = {key: getattr(module, key) for key in ("stride", "padding", "dilation", "groups")}
        self.plain = list(self.geometry.values()) == [(1, 1), (1, 1), (1, 1), 1]
        self.by_winograd = self.plain and winograd.suits(self.weight.shape)

    def apply(self, x: Array, weight: Array) -> Array:
        self.source = as_tensor(x).shape
        return as_array(F.conv2d(as_tensor(x), torch.from_numpy(weight), **self.geometry))

    def forward_map(self) -> Map:
        if self.by_winograd:
            return winograd.Filters(self.weight).convolve
        weight, geometry = torch.from_numpy(self.weight), self.geometry
        return lambda x: as_array(F.conv2d(as_tensor(x), weight, **geometry))

    def adjoint_map(self) -> Map:
        if self.by_winograd:
            return winograd.adjoint(self.weight).convolve
        shape, weight, geometry = self.source, torch.from_numpy(self.weight), self.geometry
        return lambda slope: as_array(conv2d_input(shape, weight, as_tensor(slope), **geometry))

    def weight_gradient(self, x: Array, slope: Array) -> Array:
        if self.by_winograd:
            return winograd.weight_gradient(x, slope)
        return conv2d_weight(as_tensor(x), self.weight.shape, as_tensor(slope), **self.geometry).numpy()


class UpsampledConvolution(Convolution):
    """Upsampling and a convolution. Where the size doubles, the upsampled map is not made while settling."""

    def __init__(self, upsampling: Upsampling, module: Any) -> None:
        super().__init__(module)
        self.upsampling = upsampling

    def apply(self, x: Array, weight: Array) -> Array:
        fine = self.upsampling.start(x)
        doubles = fine.shape[1:3] == (2 * x.shape[1], 2 * x.shape[2])
        self.fused = doubles and self.plain and winograd.suits((LANES, *weight.shape[1:]))
        return super().apply(fine, weight)

    def forward_map(self) -> Map:
        if self.fused:
            return winograd.UpsampledFilters(self.weight).convolve
        convolve, upsample = super().forward_map(), self.upsampling.move
        return lambda x: convolve(upsample(x))

    def adjoint_map(self) -> Map:
        if self.fused:
            return winograd.UpsampledFilters(self.weight).back
        adjoint, gather = super().adjoint_map(), self.upsampling.back
        return lambda slope: gather(adjoint(slope))

    def weight_gradient(self, x: Array, slope: Array) -> Array:
        return super().weight_gradient(self.upsampling.move(x), slope)
