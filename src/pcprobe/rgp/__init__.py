"""The recursive Gaussian process, and the study of the claims made for it."""

from importlib import import_module
from typing import Any

__all__ = ["RGPRegressor"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that listing a study's jobs does not load Numba and scikit-learn.
    if name in __all__:
        return getattr(import_module("pcprobe.rgp.estimator"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
