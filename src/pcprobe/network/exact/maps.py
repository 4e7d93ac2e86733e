"""Translate a network's maps into operations on displacements, if all their layers are known here."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from torch import nn
from torch.nn.modules.utils import _pair

from pcprobe.network.chain import Skip
from pcprobe.network.exact import kernels
from pcprobe.network.exact.linear import Convolution, Dense, Linear, Map, UpsampledConvolution
from pcprobe.network.exact.normalisation import Normalisation, PooledNormalisation
from pcprobe.network.exact.operations import Activation, Array, Operation, Reshaping, Upsampling
from pcprobe.network.exact.pooling import Pooling
from pcprobe.network.exact.products import multiplier


class UnknownLayer(Exception):
    pass


class Composition(Operation):
    """Operations in a row."""

    def __init__(self, operations: list[Operation]) -> None:
        self.operations = operations
        self.learners = [n for n, each in enumerate(operations) if each.learns]
        self.learns = bool(self.learners)

    def start(self, x: Array) -> Array:
        for each in self.operations:
            x = each.start(x)
        return x

    def follow(self, shift: Array | None) -> Any:
        """`move`, or `rest` if there is no shift."""
        for each in self.operations:
            shift = each.rest() if shift is None else each.move(shift)
        return shift

    def move(self, shift: Array) -> Array:
        return self.follow(shift)

    def rest(self) -> Array | None:
        return self.follow(None)

    def back(self, slope: Array) -> Array:
        for each in reversed(self.operations):
            slope = each.back(slope)
        return slope

    def learn(self, slope: Array) -> None:
        if self.learns:
            first = self.learners[0]
            for each in reversed(self.operations[first + 1 :]):
                slope = each.learn_and_back(slope)
            self.operations[first].learn(slope)

    def learn_and_back(self, slope: Array) -> Array:
        for each in reversed(self.operations):
            slope = each.learn_and_back(slope)
        return slope

    def leaves(self) -> Iterator[Operation]:
        for each in self.operations:
            yield from each.leaves() if isinstance(each, Composition) else [each]


class Skipping(Composition):
    """The input, plus what the operations make of it."""

    def start(self, x: Array) -> Array:
        return x + super().start(x)

    def follow(self, shift: Array | None) -> Any:
        change = super().follow(shift)
        return change if shift is None else shift + change

    def back(self, slope: Array) -> Array:
        return slope + super().back(slope)

    def learn_and_back(self, slope: Array) -> Array:
        return slope + super().learn_and_back(slope)


class Reordered(Composition):
    """A dense layer, with the Flatten before it or the Unflatten after it.

    Torch's order puts the channels first. Settling reorders the weights once, and not the map at each step.
    """

    def __init__(self, operations: list[Operation], dense: Dense) -> None:
        super().__init__(operations)
        self.dense = dense

    def start(self, x: Array) -> Array:
        output = super().start(x)
        self.source, self.target = x.shape, output.shape
        self.shift: Array | None = None
        return output

    @cached_property
    def _weight(self) -> Array:
        outputs, inputs = self.dense.weight.shape
        below, above = self.source[-1], self.target[-1]
        by_channel = self.dense.weight.reshape(above, outputs // above, below, inputs // below)
        return by_channel.transpose(1, 0, 3, 2).reshape(outputs, inputs)

    @cached_property
    def _forward(self) -> Map:
        return multiplier(self._weight.T, self.source[0])

    @cached_property
    def _adjoint(self) -> Map:
        return multiplier(self._weight, self.source[0])

    def follow(self, shift: Array | None) -> Any:
        self.shift = shift
        if shift is None or self.dense.changing:
            return super().follow(shift)
        return self._forward(shift.reshape(len(shift), -1)).reshape(self.target)

    def back(self, slope: Array) -> Array:
        if self.dense.changing:
            return super().back(slope)
        return self._adjoint(slope.reshape(len(slope), -1)).reshape(self.source)

    def _catch_up(self) -> None:
        """Tell the dense layer where its input is now."""
        first = self.operations[0]
        self.dense.shift = self.shift if first is self.dense or self.shift is None else first.move(self.shift)

    def learn(self, slope: Array) -> None:
        self._catch_up()
        super().learn(slope)

    def learn_and_back(self, slope: Array) -> Array:
        self._catch_up()
        return super().learn_and_back(slope)


def _activation(module: Any) -> int | None:
    kind = type(module)
    if kind is nn.GELU:
        return kernels.GELU_TANH if module.approximate == "tanh" else kernels.GELU
    if kind is nn.LeakyReLU and module.negative_slope == kernels.LEAK:
        return kernels.LEAKY_RELU
    if kind is nn.Hardtanh and (module.min_val, module.max_val) == (-1, 1):
        return kernels.HARD_TANH
    return {nn.ReLU: kernels.RELU, nn.Tanh: kernels.TANH}.get(kind)


def _halves(pool: Any) -> bool:
    sizes = [_pair(getattr(pool, key)) for key in ("kernel_size", "stride", "padding", "dilation")]
    return sizes == [(2, 2), (2, 2), (0, 0), (1, 1)] and not pool.ceil_mode


def _add_pooling(operations: list[Operation]) -> None:
    """It goes before an activation and BatchNorm, which then have a quarter of the work."""
    last = operations[-1] if operations else None
    pooling, place = Pooling(kernels.IDENTITY), len(operations)
    if isinstance(last, Activation):
        pooling, place = Pooling(last.kind), place - 1
    before = operations[place - 1] if place else None
    if type(before) is Normalisation:
        operations[place - 1] = PooledNormalisation(before.module, pooling)
    else:
        operations.insert(place, pooling)


def _extend(operations: list[Operation], module: Any) -> None:
    """Types must match exactly, since a subclass may compute something else."""
    kind, last = type(module), operations[-1] if operations else None
    if kind is nn.Linear:
        operations.append(Dense(module))
    elif kind is nn.Sequential:
        for each in module:
            _extend(operations, each)
    elif (activation := _activation(module)) is not None:
        operations.append(Activation(activation))
    elif kind is Skip:
        operations.append(Skipping(translated(*module).operations))
    elif kind is nn.Conv2d and module.padding_mode == "zeros" and not isinstance(module.padding, str):
        if isinstance(last, Upsampling):
            operations[-1] = UpsampledConvolution(last, module)
        else:
            operations.append(Convolution(module))
    elif kind is nn.MaxPool2d and _halves(module):
        _add_pooling(operations)
    elif kind in (nn.BatchNorm1d, nn.BatchNorm2d) and module.affine and module.track_running_stats:
        if isinstance(last, Linear):
            last.bias_cancels = module.training
        operations.append(Normalisation(module))
    elif kind is nn.Flatten and (module.start_dim, module.end_dim) == (1, -1):
        operations.append(Reshaping((-1,)))
    elif kind is nn.Unflatten and module.dim == 1 and len(module.unflattened_size) == 3:
        operations.append(Reshaping(tuple(module.unflattened_size)))
    elif kind is nn.Upsample and module.mode == "nearest" and (module.size or module.scale_factor == 2):
        operations.append(Upsampling(module))
    else:
        raise UnknownLayer(kind.__name__)


def translated(*modules: nn.Module) -> Composition:
    operations: list[Operation] = []
    for module in modules:
        _extend(operations, module)
    joined: list[Operation] = []
    for each in operations:
        last = joined[-1] if joined else None
        if isinstance(last, Reshaping) and isinstance(each, Dense):
            joined[-1] = Reordered([last, each], each)
        elif isinstance(last, Dense) and isinstance(each, Reshaping):
            joined[-1] = Reordered([last, each], last)
        else:
            joined.append(each)
    return Composition(joined)


def translatable(maps: list[nn.Module]) -> bool:
    """Whether these maps, applied to an image one after another, are all made of known operations."""
    try:
        operations = list(translated(*maps).leaves())
    except UnknownLayer:
        return False
    flat = False
    for each in operations:
        if isinstance(each, Reshaping):
            flat = len(each.target) == 1
        elif isinstance(each, Dense) and not flat:
            return False
    return True
