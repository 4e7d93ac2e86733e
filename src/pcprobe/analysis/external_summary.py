"""A summary table from outside the workflow, put in the form that the tests read."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcprobe.analysis.statistics import MIN_SEEDS
from pcprobe.errors import InputError
from pcprobe.tables import find_column, labels, numbers
from pcprobe.tables.layout import name_key

PROPORTIONS = ("softmax_accuracy", "probe_accuracy", "probe_auroc2")
MAX_ROWS = 100_000


def _rounding(values: np.ndarray) -> float:
    """The most that writing these values with their decimals can have changed them."""
    for decimals in range(2, 7):
        if np.array_equal(values, values.round(decimals), equal_nan=True):
            return 0.5 * 10.0**-decimals
    return 5e-7


def _area(table: pd.DataFrame, name: str) -> np.ndarray:
    """A null in Parquet is the workflow's mark of an undefined AUROC₂. An empty cell is still an error."""
    values, known = np.full(len(table), np.nan), table[find_column(table, name)].notna().to_numpy()
    values[known] = numbers(table[known], name)
    return values


def _refuse(table: pd.DataFrame, bad: np.ndarray, problem: str) -> None:
    if bad.any():
        row = table[bad].iloc[0]
        raise InputError(f"{row['condition']}, seed {row['seed']}: {problem}")


def tidy_summary(table: pd.DataFrame, conditions: list[str], columns: Sequence[str] = ()) -> pd.DataFrame:
    """`columns` are those that the hypotheses need, besides the paper's measures."""
    if len(table) > MAX_ROWS:
        raise InputError(f"the table has {len(table):,} rows; the limit for a summary is {MAX_ROWS:,}")
    known, present = {name_key(name): name for name in conditions}, set(map(name_key, table.columns))
    named = labels(table, "condition")
    if unknown := [name for name in named if name_key(name) not in known]:
        raise InputError(f"condition {unknown[0]!r} is not one of {', '.join(conditions)}")
    seeds = numbers(table, "seed")
    summary = pd.DataFrame({"condition": [known[name_key(name)] for name in named], "seed": seeds})
    _refuse(summary, (seeds % 1 != 0) | (np.abs(seeds) > 2**53), "a seed must be a whole number")
    summary["seed"] = seeds.astype(np.int64)
    _refuse(summary, summary.duplicated().to_numpy(), "it has more than one row")
    suffixes = ["", "_as_written"] if name_key("softmax_auroc2_as_written") in present else [""]
    for name in (*PROPORTIONS, *(f"softmax_auroc2{suffix}" for suffix in suffixes)):
        summary[name] = values = _area(table, name) if "auroc2" in name else numbers(table, name)
        _refuse(summary, (values < 0) | (values > 1), f"{name} must be between 0 and 1")
    summary["movement"] = numbers(table, "movement")
    _refuse(summary, summary["movement"].to_numpy() < 0, "movement cannot be negative")
    for suffix in suffixes:
        probe, softmax = summary["probe_auroc2"].to_numpy(), summary[f"softmax_auroc2{suffix}"].to_numpy()
        delta = _area(table, f"delta{suffix}") if name_key(f"delta{suffix}") in present else probe - softmax
        slack = sum(map(_rounding, (probe, softmax, delta))) + 1e-12
        wrong = ~np.isclose(delta, probe - softmax, rtol=0, atol=slack, equal_nan=True)
        _refuse(summary, wrong, f"delta{suffix} is not probe_auroc2 − softmax_auroc2{suffix}")
        summary[f"delta{suffix}"] = delta
    for name in columns:
        if name not in summary:
            summary[name] = _area(table, name)
    for condition, count in summary["condition"].value_counts().items():
        if count < MIN_SEEDS:
            raise InputError(f"{condition} has {count} seeds, and the tests need at least {MIN_SEEDS}")
    if summary.empty:
        raise InputError("the table has no rows")
    return summary
