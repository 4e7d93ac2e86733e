"""Tests of a mean. A paired test is one of the differences."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from pcprobe.confidence.metrics import Undefined

MIN_SEEDS = 3


def describe(values: np.ndarray) -> dict[str, Any]:
    """Mean, SD and the two-sided 95% t interval."""
    mean, sd = values.mean(), values.std(ddof=1)
    half = stats.t.ppf(0.975, len(values) - 1) * sd / np.sqrt(len(values))
    return {"mean": float(mean), "sd": float(sd), "ci95": [float(mean - half), float(mean + half)]}


def mean_test(values: ArrayLike, direction: str, normality: float = 0.05, null: float = 0) -> dict[str, Any]:
    """The t-test decides, unless Shapiro–Wilk's p is below `normality`; then Wilcoxon's test does."""
    values = np.asarray(values, dtype=np.float64)
    if len(values) < MIN_SEEDS:
        raise Undefined(f"a test needs {MIN_SEEDS} seeds, and there are {len(values)}")
    # Differences that are equal on paper differ in their last bits, which would break Wilcoxon's ties.
    rounded = np.round((values - null) / (np.abs(values).max() or 1), 11)
    if np.ptp(rounded) == 0:
        raise Undefined("the value is the same in every seed, so there is no variance to test against")
    t, normal = stats.ttest_1samp(values, null, alternative=direction), stats.shapiro(rounded)
    ranks = stats.wilcoxon(rounded, alternative=direction)
    signed = rounded[rounded != 0]
    tests = {
        "t_test": {"t": float(t.statistic), "df": int(t.df), "p": float(t.pvalue)},
        "wilcoxon": {
            "w_plus": float(stats.rankdata(abs(signed))[signed > 0].sum()),
            "p": float(ranks.pvalue),
        },
        "shapiro_wilk": {"w": float(normal.statistic), "p": float(normal.pvalue)},
    }
    deciding = "wilcoxon" if normal.pvalue < normality else "t_test"
    summary = describe(values)
    return {
        **summary,
        "t": tests["t_test"]["t"],
        "test": {"t_test": "t", "wilcoxon": "wilcoxon"}[deciding],
        "p": tests[deciding]["p"],
        "effect_size": (summary["mean"] - null) / summary["sd"],
        **tests,
    }


def equivalence_test(
    values: ArrayLike, margin: float, normality: float = 0.05, null: float = 0
) -> dict[str, Any]:
    """Two one-sided tests that the mean is within `margin` of `null`. The one with the larger p decides."""
    above = mean_test(values, "greater", normality, null - margin)
    below = mean_test(values, "less", normality, null + margin)
    deciding = max(above, below, key=lambda test: test["p"])
    effect_size = (deciding["mean"] - null) / deciding["sd"]
    return deciding | {"effect_size": effect_size, "p_above": above["p"], "p_below": below["p"]}


def holm(p: Sequence[float | None]) -> list[float]:
    """Holm's adjusted p's. A test that is undefined (None) still counts, as a p of 1."""
    values = np.array([1 if each is None else each for each in p], dtype=float)
    order = values.argsort()
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(p), 0, -1))
    return values.clip(max=1).tolist()
