"""oneDNN's matrix product. `torch.mm` calls MKL, which is half as fast on AMD."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

# These are private operators, which any release may change. Run test_layers.py before adding one.
_TESTED_TORCH = ("2.13.", "2.14.")
_ONEDNN = torch.backends.mkldnn.is_available() and torch.__version__.startswith(_TESTED_TORCH)
_FEW = 2**19
"""A call of oneDNN costs more than it saves on up to so many multiplications."""


def on_cpu_in_float32(value: Tensor) -> bool:
    return value.is_cpu and value.dtype == torch.float32


def product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """left @ right + bias, without a gradient."""
    if _ONEDNN and on_cpu_in_float32(left) and left.numel() * right.shape[1] > _FEW:
        return torch.ops.mkldnn._linear_pointwise(left, right.T, bias, "none", [], "")
    return F.linear(left, right.T, bias)


def packed_product(right: Tensor, rows: int) -> Callable[[Tensor], Tensor]:
    """`product` with `right`, laid out now and not at each call, for left operands of so many rows."""
    if not _ONEDNN:
        return lambda left: product(left, right)
    packed = torch.ops.mkldnn._reorder_linear_weight(right.T, rows)
    return lambda left: torch.ops.mkldnn._linear_pointwise(left, packed, None, "none", [], "")
