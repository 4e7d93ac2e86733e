"""A classifier's outputs, one per class, and its labels: from a table's columns or from .npy files."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pcprobe.errors import InputError
from pcprobe.tables.columns import (
    FALSE,
    TRUE,
    categories,
    cells_of,
    column_of,
    find_column,
    listing,
    numbers,
    refuse,
)
from pcprobe.tables.layout import name_key
from pcprobe.tables.limits import check_size

ROW_INDEX = re.compile(r"Unnamed: \d+|__index_level_\d+__")  # As pandas saves one that has no name.
STATISTICS = {"id", "index", "label", "target", "pred", "prediction", "predicted", "conf", "confidence"}
STATISTICS |= {"max", "min", "mean", "sum", "std", "norm", "margin", "entropy", "argmax", "top1", "top2"}


def is_array_file(name: str | Path) -> bool:
    return str(name).lower().endswith(".npy")


def read_array(path: str | Path) -> np.ndarray:
    """A .npy file. Mapping it refuses pickled objects, and a header that claims more than the file holds."""
    try:
        check_size(Path(path).stat().st_size)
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
    return _by_number(found) or found


def _by_number(classes: dict[str, str]) -> dict[str, str] | None:
    """The columns in the order of their numbers, if their classes differ by nothing else."""
    number_of, surroundings = {}, set()
    for column, key in classes.items():
        parts = re.fullmatch(r"(\D*)(\d+)(\D*)", key)
        if parts is None:
            return None
        before, digits, after = parts.groups()
        negative = re.search(r"(^|[\s_])-\d+\D*$", column)  # As in p_-1; the key has lost its hyphens.
        number_of[column] = -int(digits) if negative else int(digits)
        surroundings.add((before, after))
    if len(classes) < 2 or len(surroundings) > 1:
        return None
    return {column: str(number_of[column]) for column in sorted(number_of, key=number_of.__getitem__)}


def _require_classes(pattern: str, matches: dict[str, str]) -> None:
    """A column such as logit_max, scored as one more class, would change every result."""
    numbered = sum(map(str.isdecimal, matches.values())) > 1
    odd = [name for name, key in matches.items() if key in STATISTICS or (numbered and not key.isdecimal())]
    if odd:
        raise InputError(
            f"{pattern!r} also matches {listing(odd)}, which may not be a class; "
            "rename that, or give the option once for each class"
        )


def class_outputs(table: pd.DataFrame, columns: Sequence[str], *, impossible: float) -> np.ndarray:
    """The (n, k) outputs in k columns, or in one column of lists. The infinity `impossible` is allowed."""
    if not table.columns.is_unique:  # A repeated name elsewhere would slow each lookup.
        table = table.loc[:, table.columns.isin(columns)]
    column = column_of(table, columns[0])
    cells = cells_of(column)
    if len(columns) > 1 or not hasattr(cells.type, "value_field"):
        return np.column_stack([numbers(table, name, allow=impossible) for name in columns])
    lengths = pc.list_value_length(cells).fill_null(-1).to_numpy()
    if (lengths < 0).any():
        refuse(column, lengths < 0, "is a missing value")
    if (lengths != lengths[0]).any():
        refuse(column, lengths != lengths[0], f"does not have {lengths[0]} values, as the first row does")
    return np.asarray(pc.list_flatten(cells)).reshape(len(table), lengths[0])


def class_indices(table: pd.DataFrame, name: str, columns: dict[str, str], n_classes: int) -> np.ndarray:
    """Each label's position among `class_columns`. Numbers count from 0 unless the columns are numbered."""
    labels = categories(table, name)
    # A minus sign is not a hyphen: −1, which often means "unlabelled", must not become class 1.
    keys = [each if each.startswith("-") else _unpadded(name_key(each)) for each in labels.categories]
    classes = [_unpadded(each) for each in columns.values()]
    numbered_columns, numeric_labels = any(map(str.isdecimal, classes)), any(map(str.isdecimal, keys))
    by_name = len(columns) == n_classes and (numbered_columns or not numeric_labels)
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
        refuse(column_of(table, name), indices < 0, f"is not one of the classes {listing(classes)}")
    return indices


def binary_indices(table: pd.DataFrame, name: str, output: str) -> np.ndarray:
    """1 for the labels of the class whose logit or probability is in the column `output`, and 0 otherwise."""
    labels = categories(table, name)
    keys = [each.casefold() for each in labels.categories]
    if len(keys) > 2:
        raise InputError(
            f"{output!r} is one column, which serves two classes, but {name!r} has {len(keys):,}: "
            f"{listing(labels.categories)}; name a column for each class"
        )
    true = [key in TRUE or key == "+1" for key in keys]
    false = [key in FALSE or key == "-1" for key in keys]
    if sum(true) <= 1 and sum(false) <= 1 and sum(true) + sum(false) == len(keys):
        require_positive_name(output)
        return np.array(true, dtype=np.int64)[labels.codes]
    named = [f"_{name_key(output, '_')}".endswith(f"_{name_key(key, '_')}") for key in keys]
    if sum(named) != 1:
        raise InputError(
            f"nothing says which of {listing(labels.categories)} the column {output!r} speaks for; "
            "end its name with that label, as in logit_dog, or use labels 0 and 1"
        )
    return np.array(named, dtype=np.int64)[labels.codes]


def require_positive_name(output: str) -> None:
    """A lone logit_0 could be class 0's, or a network's only output, which is class 1's."""
    last_word = name_key(output, "_").rpartition("_")[2]
    if last_word in FALSE or re.search(r"(?<!\d)0$", last_word):
        raise InputError(
            f"a lone column is read as class 1's, but the name {output!r} suggests class 0; "
            "rename it, or name a column for each class"
        )


def _unpadded(key: str) -> str:
    return re.sub(r"^\+?0*(?=\d+$)", "", key)
