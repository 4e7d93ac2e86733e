"""A classifier's outputs, one per class, and its labels: from a table's columns or from .npy files."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pcprobe.errors import InputError
from pcprobe.tables.columns import FALSE, TRUE, categories, find_column, listing, numbers, refuse
from pcprobe.tables.files import check_size
from pcprobe.tables.layout import name_key

ROW_INDEX = re.compile(r"Unnamed: \d+|__index_level_\d+__")  # As pandas saves one that has no name.
STATISTICS = {"id", "index", "label", "target", "pred", "prediction", "predicted", "conf", "confidence"}
STATISTICS |= {"max", "min", "mean", "sum", "std", "norm", "margin", "entropy", "argmax", "top1", "top2"}


def is_array_file(name: str | Path) -> bool:
    return str(name).lower().endswith(".npy")


def read_array(path: str | Path) -> np.ndarray:
    """A .npy file. Mapping it refuses pickled objects, and a header that claims more than the file holds."""
    try:
        check_size(Path(path))
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except ValueError as error:
        raise InputError(f"cannot read {path} as an array of numbers: {error}") from None


def class_columns(
    table: pd.DataFrame, patterns: Sequence[str], *, exclude: Sequence[str] = ()
) -> dict[str, str]:
    """Map each column that `patterns` select to its class.

    That is the part of its name that * matched, or else the whole name. If the names differ only by a number,
    it is that number, and the columns are put in its order.
    """
    excluded = {find_column(table, name) for name in exclude} | set(filter(ROW_INDEX.fullmatch, table))
    found: dict[str, str] = {}
    for pattern in patterns:
        if "*" not in pattern:
            column = find_column(table, pattern)
            found[column] = name_key(column)
            continue
        # Separators are kept here, so that p_* does not take in "participant".
        wildcard = re.compile(re.escape(name_key(pattern, "_")).replace(r"\*", "(.+)", 1))
        matches = {
            column: name_key(match[1])
            for column in table.columns
            if column not in excluded and (match := wildcard.fullmatch(name_key(column, "_")))
        }
        if not matches:
            raise InputError(f"no column matches {pattern!r}; the columns are {listing(table.columns)}")
        _require_classes(pattern, matches)
        found |= matches
    numbered = [re.fullmatch(r"(\D*)(\d+)(\D*)", each) for each in found.values()]
    if len(found) > 1 and all(numbered) and len({each.group(1, 3) for each in numbered if each}) == 1:
        signs = {column: -1 if re.search(r"(^|[\s_])-\d+\D*$", column) else 1 for column in found}
        order = sorted(
            (signs[column] * int(each[2]), column)
            for each, column in zip(numbered, found, strict=True)
            if each
        )
        return {column: str(number) for number, column in order}
    return found


def _require_classes(pattern: str, matches: dict[str, str]) -> None:
    """A column such as logit_max, scored as one more class, would change every result."""
    numbered = sum(map(str.isdecimal, matches.values())) > 1
    odd = [name for name, key in matches.items() if key in STATISTICS or (numbered and not key.isdecimal())]
    if odd:
        raise InputError(
            f"{pattern!r} also matches {listing(odd)}, which may not be a class; "
            "rename that, or give --classes once for each class"
        )


def class_outputs(table: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """The (n, k) outputs in k columns, or in one Parquet column of lists."""
    if len(columns) == 1:
        column = table[find_column(table, columns[0])]
        cells = pa.array(column)
        if hasattr(cells.type, "value_field"):
            lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
            if (lengths != lengths[0]).any():
                refuse(
                    column, lengths != lengths[0], f"does not have {lengths[0]} values, as the first row does"
                )
            return np.asarray(pc.list_flatten(cells)).reshape(len(table), lengths[0])
    return np.column_stack([numbers(table, name) for name in columns])


def class_indices(table: pd.DataFrame, name: str, columns: dict[str, str], n_classes: int) -> np.ndarray:
    """Each label's position among `class_columns`. Numbers count from 0 unless the columns are numbered."""
    labels = categories(table, name)
    # A minus sign is not a hyphen: −1, which often means "unlabelled", must not become class 1.
    keys = [each if each.startswith("-") else _unpadded(name_key(each)) for each in labels.categories]
    classes = [_unpadded(each) for each in columns.values()]
    by_name = len(columns) == n_classes and (
        any(map(str.isdecimal, classes)) or not any(map(str.isdecimal, keys))
    )
    if not by_name:
        if classes[0] in TRUE and classes[-1] in FALSE and len(classes) == 2:
            raise InputError(
                f"label 0 could mean the first column or the false one, of {listing(columns)}; "
                "number the columns as the labels do"
            )
        classes = [str(i) for i in range(n_classes)]
    position = {each: i for i, each in enumerate(classes)}
    if len(position) < n_classes:
        raise InputError(f"two of the columns {listing(columns)} name the same class")
    if by_name:
        position = {_unpadded(name_key(column)): i for i, column in enumerate(columns)} | position
    indices = np.array([position.get(key, -1) for key in keys])[labels.codes]
    if indices.min() < 0:
        refuse(table[find_column(table, name)], indices < 0, f"is not one of the classes {listing(classes)}")
    return indices


def _unpadded(key: str) -> str:
    return re.sub(r"^\+?0*(?=\d+$)", "", key)
