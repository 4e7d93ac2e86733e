"""The calibration rule."""

import math
from typing import Any

import pandas as pd


def select_alpha(sweep: pd.DataFrame, accuracy_tolerance: float, preferred: float) -> dict[str, Any]:
    """Of the α whose mean softmax accuracy is within the tolerance of the best, the nearest to `preferred`.

    Distance is in log10. Of two that are equally near, the more accurate wins, and then the smaller.
    """
    accuracy = sweep.groupby("alpha_gen")["softmax_accuracy"].mean()
    # Rounding keeps a gap of exactly the tolerance, and equal distances, from being decided by the last bit.
    candidates = accuracy[(accuracy.max() - accuracy).round(12) <= accuracy_tolerance]
    alpha = min(
        candidates.index, key=lambda a: (round(abs(math.log10(a / preferred)), 9), -round(accuracy[a], 12), a)
    )
    return {
        "alpha_gen": float(alpha),
        "candidates": candidates.index.tolist(),
        "softmax_accuracy": {str(value): mean for value, mean in accuracy.items()},
    }
