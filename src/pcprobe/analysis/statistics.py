"""One-sided tests of a mean against zero. A paired test is one of the differences."""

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


def mean_test(values: ArrayLike, direction: str, normality: float = 0.05) -> dict[str, Any]:
    """The t-test decides, unless Shapiro–Wilk's p is below `normality`; then Wilcoxon's test does."""
    values = np.asarray(values, dtype=np.float64)
    if len(values) < MIN_SEEDS:
        raise Undefined(f"a test needs {MIN_SEEDS} seeds, and there are {len(values)}")
    # Differences that are equal on paper differ in their last bits, which would break Wilcoxon's ties.
    rounded = np.round(values / (np.abs(values).max() or 1), 11)
    if np.ptp(rounded) == 0:
        raise Undefined("the value is the same in every seed, so there is no variance to test against")
    t, normal = stats.ttest_1samp(values, 0, alternative=direction), stats.shapiro(rounded)
    ranks = stats.wilcoxon(rounded, alternative=direction)
    tests = {
        "t_test": {"t": float(t.statistic), "df": int(t.df), "p": float(t.pvalue)},
        "wilcoxon": {"w_plus": float(ranks.statistic), "p": float(ranks.pvalue)},
        "shapiro_wilk": {"w": float(normal.statistic), "p": float(normal.pvalue)},
    }
    deciding = "wilcoxon" if normal.pvalue < normality else "t_test"
    summary = describe(values)
    return {
        **summary,
        "t": tests["t_test"]["t"],
        "test": {"t_test": "t", "wilcoxon": "wilcoxon"}[deciding],
        "p": tests[deciding]["p"],
        "effect_size": summary["mean"] / summary["sd"],
        **tests,
    }
