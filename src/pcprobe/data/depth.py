"""Pixel values of any depth as bytes.

A file's type does not say which value is white: cameras keep 12 bits in 16, and libraries 8 in 32. Values
that use only the bottom of their type's range are refused until `data.pixel_range` says what is meant.
"""

from collections.abc import Sequence

import numpy as np

from pcprobe.errors import InputError

Range = tuple[float, float]
"""The values of black and of white."""

USUAL_WHITES = (1, 255, 1023, 4095, 16383, 65535)


def as_bytes(values: np.ndarray, pixel_range: Range) -> np.ndarray:
    black, white = pixel_range
    return ((values - float(black)) * (255 / (white - black))).round().clip(0, 255).astype(np.uint8)


def _ask_for_range(low: float, high: float) -> str:
    if low < 0 or high < 1 or high > USUAL_WHITES[-1] or 1 < high < 64:
        example = f"[{min(low, 0):g}, {high:g}]"
    else:
        example = f"[0, {next(white for white in USUAL_WHITES if white >= high)}]"
    return f"Say which values are black and white, as in `data: {{pixel_range: {example}}}`"


def require_within(values: np.ndarray, white: float | None, name: str) -> None:
    """Without `white`, any numbers will do."""
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        raise InputError(f"{name} has pixels that are NaN or infinite; replace them with numbers")
    if white and not 0 <= low <= high <= white:
        raise InputError(
            f"{name}: pixels must run from 0 to {white}, and these run from {low:g} to {high:g}. "
            + _ask_for_range(low, high)
        )


def is_dark(peaks: Sequence[float] | np.ndarray, white: float) -> bool:
    """Whether nine images in ten stay below a quarter of white. A few hot pixels do not change that."""
    return bool(0 < np.quantile(peaks, 0.9, method="higher") < white / 4)


def require_visible(peaks: Sequence[float] | np.ndarray, white: float, name: str) -> None:
    """`peaks` has each image's brightest value."""
    if is_dark(peaks, white):
        high = float(np.quantile(peaks, 0.9, method="higher"))
        raise InputError(
            f"{name} would be nearly black: they reach about {high:g}, and white is taken to be {white}. "
            f"{_ask_for_range(0, high)}, or [0, {white}] if they are meant to be that dark"
        )
