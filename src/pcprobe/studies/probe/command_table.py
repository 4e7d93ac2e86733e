"""The table that an outside command wrote, checked and put in the form of an evaluation."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from pcprobe.errors import InputError
from pcprobe.tables import numbers, read_table
from pcprobe.tables.layout import name_key

BY_CLASS = ("logit", "energy", "unsettled_energy")
BY_LAYER = ("movement_label", "movement_prediction")
_NUMBERED = re.compile(rf"({'|'.join(BY_CLASS + BY_LAYER)})_(\d+)")


def _column_groups(table: pd.DataFrame) -> dict[str, dict[int, str]]:
    """`logit` → 3 → the column's own name, such as `Logit_3`."""
    groups: dict[str, dict[int, str]] = {}
    for column in map(str, table.columns):
        if match := _NUMBERED.fullmatch(name_key(column, "_")):
            groups.setdefault(match[1], {})[int(match[2])] = column
    return groups


def _in_image_order(table: pd.DataFrame) -> np.ndarray:
    if "image" not in map(name_key, table.columns):
        return np.arange(len(table))
    images = numbers(table, "image")
    if not np.array_equal(np.sort(images), np.arange(len(table))):
        raise InputError(f"its column image must have each of 0 to {len(table) - 1} once")
    return images.argsort()


def as_evaluation(path: Path, labels: np.ndarray, classes: int) -> pd.DataFrame:
    table = read_table(path)
    if len(table) != len(labels):
        raise InputError(f"it has {len(table):,} rows, and there are {len(labels):,} test images")
    groups, order, columns = _column_groups(table), _in_image_order(table), {}
    if "logit" not in groups:
        found = ", ".join(map(str, table.columns[:8]))
        raise InputError(f"it needs the columns logit_0 to logit_{classes - 1}, and has {found}")
    for name, group in groups.items():
        wanted = range(classes) if name in BY_CLASS else range(1, len(group) + 1)
        if sorted(group) != list(wanted):
            raise InputError(
                f"it needs the columns {name}_{wanted[0]} to {name}_{wanted[-1]}, and has "
                f"{len(group)} of them, from {name}_{min(group)} to {name}_{max(group)}"
            )
        for number in wanted:
            columns[f"{name}_{number}"] = numbers(table, group[number])[order]
    return pd.DataFrame({"image": np.arange(len(labels)), "label": labels} | columns)
