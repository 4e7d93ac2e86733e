"""Explicit vectors of float32 for Numba, which cannot keep a tile of a matrix product in registers by itself.

LLVM splits a vector of any width into the registers that the processor has. Each lane is computed alone, so
results do not depend on their width.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_AVX512 = bool(binding.get_host_cpu_features().get("avx512f"))
LANES = 16 if _AVX512 else 8
"""The width of one register."""
WIDE = 64 if _AVX512 else 16
"""Six vectors of this width, and a seventh to multiply them by, fill the registers."""
BARE: dict[str, Any] = {"nogil": True, "_nrt": False}
"""Numba's options for loops that allocate nothing. Counting references to views would double their time."""


_instruction: Callable[[Any], Callable[..., Any]] = intrinsic(prefer_literal=True)


class Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector({width})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.FloatType(), vector.width))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, vector: Vector) -> Any:
    """To the vector that begins at `array[index]`, which are the first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    places = zip(cgutils.unpack_tuple(builder, arguments[1]), signature.args[1], strict=True)
    index = [context.cast(builder, value, kind, types.intp) for value, kind in places]
    pointer = cgutils.get_item_pointer(context, builder, signature.args[0], array, index)
    return builder.bitcast(pointer, context.get_value_type(vector).as_pointer())


@_instruction
def load(_typing: Any, array: Any, index: Any, width: Any) -> Any:
    """`width` neighbours along the last axis, which must be contiguous. Bounds are not checked."""
    vector = Vector(width.literal_value)

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments, vector), align=4)

    return vector(array, index, width), code


@_instruction
def store(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments, vector), align=4)

    return types.void(array, index, vector), code


@_instruction
def _prefetch(_typing: Any, array: Any, offset: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address, flag = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(2), flag(1)])  # To read, into level 2, as data.

    return types.void(array, offset), code


@njit(**BARE)
def prefetch(array: Any, first: int, count: int) -> None:
    """Begin to bring `count` elements of a contiguous array into the cache, while other work goes on."""
    for offset in range(first, min(first + count, array.size), 16):
        _prefetch(array, offset)


@_instruction
def repeated(_typing: Any, value: Any, width: Any) -> Any:
    vector = Vector(width.literal_value)

    def code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        empty, index = context.get_value_type(vector)(None), ir.IntType(32)
        first = builder.insert_element(
            empty, context.cast(builder, arguments[0], value, types.float32), index(0)
        )
        return builder.shuffle_vector(first, empty, ir.VectorType(index, vector.width)(None))

    return vector(value, width), code


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def typed(_context: Any) -> Any:
        return lambda left, right: left if isinstance(left, Vector) and left == right else None

    @lower_builtin(operation, Vector, Vector)
    def lowered(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=("contract",))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
