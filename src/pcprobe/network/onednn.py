"""oneDNN's matrix product. `torch.mm` calls MKL, which is half as fast on AMD."""

import torch
import torch.nn.functional as F
from torch import Tensor

# It is a private operator, which any release may change. Run test_layers.py before adding one.
_TESTED_TORCH = ("2.13.", "2.14.")
_ONEDNN = torch.backends.mkldnn.is_available() and torch.__version__.startswith(_TESTED_TORCH)


def on_cpu_in_float32(value: Tensor) -> bool:
    return value.is_cpu and value.dtype == torch.float32


def product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """left @ right + bias, without a gradient."""
    if _ONEDNN and on_cpu_in_float32(left):
        return torch.ops.mkldnn._linear_pointwise(left, right.T, bias, "none", [], "")
    return F.linear(left, right.T, bias)
