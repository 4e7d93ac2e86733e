"""Dense layers and convolutions, restated for displacements."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch.nn.grad import conv2d_input, conv2d_weight

from pcprobe.network.exact import patches, winograd
from pcprobe.network.exact.operations import (
    Array,
    Operation,
    Upsampling,
    add_gradient,
    along_lines,
    as_array,
    as_tensor,
    channel_sums,
    lines,
)
from pcprobe.network.exact.products import is_small, multiplier, multiply
from pcprobe.network.exact.vectors import LANES

Map = Callable[[Array], Array]


class Linear(Operation):
    """W·x + b. Subclasses say how W is applied."""

    learns = True
    bias_cancels = False
    """Whether a batch's mean is taken from the output, which leaves the bias no gradient."""
    changing = False
    """Whether the weights change at every settling step."""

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

    def affine(self, x: Array) -> Array:
        """W·x + b"""
        output = self.apply(x, self.weight)
        if self.bias is not None:
            rows = lines(output)
            rows += along_lines(output, self.bias)
        return output

    def start(self, x: Array) -> Array:
        self.x, self.output = x, self.affine(x)
        self.shift: Array | None = None
        return self.output

    def hold(self) -> None:
        """Remember the weights, which are about to change."""
        self.changing = True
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
            total = np.zeros_like(self.bias) if self.bias_cancels else channel_sums(slope, slope)[0]
            add_gradient(self.module.bias, total)


class Dense(Linear):
    def apply(self, x: Array, weight: Array) -> Array:
        return multiply(x, weight.T)

    def forward_map(self) -> Map:
        return self._map(self.weight.T)

    def adjoint_map(self) -> Map:
        return self._map(self.weight)

    def _map(self, matrix: Array) -> Map:
        # Laying out a large matrix pays only in the probe, which settles once for each class.
        if self.module.training and not is_small(matrix):
            return partial(multiply, b=matrix)
        return multiplier(matrix, len(self.x))

    def weight_gradient(self, x: Array, slope: Array) -> Array:
        return multiply(slope.T, x)

    def learn_and_back(self, slope: Array) -> Array:
        self.learn(slope)
        return multiply(slope, self.weight)


class Convolution(Linear):
    """By torch, or by a compiled form that suits. That of the start keeps exact ties for the pooling."""

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.geometry = {key: getattr(module, key) for key in ("stride", "padding", "dilation", "groups")}
        plain = list(self.geometry.values()) == [(1, 1), (1, 1), (1, 1), 1]
        self.compiled = plain and self.weight.shape[2:] == (3, 3)
        """Whether the compiled forms may be used."""

    @property
    def _by_winograd(self) -> bool:
        return self.compiled and winograd.suits(self.weight.shape)

    @property
    def _by_patches(self) -> bool:
        return self.compiled and patches.suits(self.weight.shape)

    def _precise(self, weight: Array, bias: Array | None = None) -> Map:
        if self._by_winograd:
            return partial(winograd.convolve_precisely, weight=weight, bias=bias)
        if self._by_patches:
            return partial(patches.convolve, weight=weight, bias=bias)
        kernel, geometry = torch.from_numpy(weight), self.geometry
        offset = None if bias is None else torch.from_numpy(bias)
        return lambda x: as_array(F.conv2d(as_tensor(x), kernel, offset, **geometry))

    def apply(self, x: Array, weight: Array) -> Array:
        self.source = as_tensor(x).shape
        return self._precise(weight)(x)

    def affine(self, x: Array) -> Array:
        self.source = as_tensor(x).shape
        return self._precise(self.weight, self.bias)(x)

    def forward_map(self) -> Map:
        if self._by_winograd:
            return winograd.Filters(self.weight).convolve
        return self._precise(self.weight)

    def adjoint_map(self) -> Map:
        if self._by_winograd:
            return winograd.Filters(self.weight).back
        shape, weight, geometry = self.source, torch.from_numpy(self.weight), self.geometry
        return lambda slope: as_array(conv2d_input(shape, weight, as_tensor(slope), **geometry))

    def weight_gradient(self, x: Array, slope: Array) -> Array:
        if self._by_winograd:
            return winograd.Filters(self.weight).weight_gradient(x, slope)
        if self._by_patches:
            return patches.weight_gradient(x, slope)
        return conv2d_weight(as_tensor(x), self.weight.shape, as_tensor(slope), **self.geometry).numpy()


def upsampled_filters(weight: Array) -> winograd.Filters | patches.UpsampledFilters | None:
    """Upsampling by 2 and then a 3×3 convolution, without the upsampled map, if the widths allow that."""
    if winograd.suits(weight.shape):
        return winograd.Filters(weight, scale=2)
    return None if weight.shape[1] % LANES else patches.UpsampledFilters(weight)


class UpsampledConvolution(Convolution):
    """Upsampling and a convolution, which are one operation where the size doubles."""

    def __init__(self, upsampling: Upsampling, module: Any) -> None:
        super().__init__(module)
        self.upsampling = upsampling

    def _filters(self, weight: Array) -> Any:
        return upsampled_filters(weight) if self.compiled and self.fused else None

    def apply(self, x: Array, weight: Array) -> Array:
        if filters := self._filters(weight):
            return filters.convolve(x)
        return super().apply(self.upsampling.start(x), weight)

    def affine(self, x: Array) -> Array:
        # A map of 2×2 pixels would leave three quarters of a tile empty.
        self.fused = self.upsampling.doubles(x) and max(x.shape[1:3]) > 2
        return Linear.affine(self, x)

    def forward_map(self) -> Map:
        if filters := self._filters(self.weight):
            return filters.convolve
        convolve, upsample = super().forward_map(), self.upsampling.move
        return lambda x: convolve(upsample(x))

    def adjoint_map(self) -> Map:
        if filters := self._filters(self.weight):
            return filters.back
        adjoint, gather = super().adjoint_map(), self.upsampling.back
        return lambda slope: gather(adjoint(slope))

    def weight_gradient(self, x: Array, slope: Array) -> Array:
        if filters := self._filters(self.weight):
            return filters.weight_gradient(x, slope)
        return super().weight_gradient(self.upsampling.move(x), slope)
