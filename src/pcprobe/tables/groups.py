"""Split a table's rows by the labels in some of its columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcprobe.errors import InputError
from pcprobe.tables.columns import categories, listing
from pcprobe.tables.missing import is_missing

MAX_GROUPS = 10_000


def split_groups(
    table: pd.DataFrame, by: Sequence[str], dropped: np.ndarray
) -> tuple[dict[str, np.ndarray], dict[str, int]]:
    """Each group's positions among the rows that are kept, and how many of its rows are dropped.

    A group keeps its place even if all its rows are dropped. Only a dropped row may lack a label.
    """
    if not dropped.any():
        groups = _groups(table, by)
        return groups, dict.fromkeys(groups, 0)
    unlabelled = np.any([is_missing(table, name) for name in by], axis=0)
    grouped = ~(dropped & unlabelled)
    kept = ~dropped[grouped]
    position = kept.cumsum() - 1
    groups = _groups(table[grouped], by)
    return (
        {name: position[rows[kept[rows]]] for name, rows in groups.items()},
        {name: int((~kept[rows]).sum()) for name, rows in groups.items()},
    )


def _groups(table: pd.DataFrame, by: Sequence[str]) -> dict[str, np.ndarray]:
    """The rows of each combination of labels that occurs, in order of first appearance."""
    columns = [categories(table, name) for name in by]
    codes = np.zeros(len(table), np.int64)
    for column in columns:
        codes, found = pd.factorize(codes * len(column.categories) + column.codes)
    if len(found) > MAX_GROUPS:
        raise InputError(f"--by {listing(by)} gives {len(found):,} groups; the limit is {MAX_GROUPS:,}")
    codes = codes.astype(np.min_scalar_type(len(found)))  # Small integers sort in linear time.
    parts = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    groups = {", ".join(column[rows[0]] for column in columns): rows for rows in parts}
    if len(groups) < len(parts):
        raise InputError(f"the labels in {listing(by)} have commas that give two groups the same name")
    return groups
