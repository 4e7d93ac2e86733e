"""Find the rows that lack a value, such as missed and timed-out trials."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pcprobe.errors import InputError
from pcprobe.tables.columns import (
    DECIMAL,
    FALSE,
    MISSING,
    TRUE,
    CellError,
    column_of,
    find_column,
    holds,
    listing,
    refuse,
)


def missing_rows(
    table: pd.DataFrame, needed: Mapping[str, np.ndarray], markers: Sequence[str], *, drop: bool
) -> np.ndarray:
    """The rows to leave out. `needed` maps each column that is scored to the rows that need a value in it.

    A marker is TEXT, or COLUMN=TEXT, that also counts as missing. Unless rows may be dropped, one is refused
    here, and the ordinary missing values are left to whatever reads the column.
    """
    missing = np.zeros(len(table), dtype=bool)
    for marker in markers:
        for name, rows in _marked(table, needed, marker).items():
            if not drop:
                problem = "marks a missing value; --drop-missing leaves such rows out"
                refuse(column_of(table, name), rows, problem)
            missing |= rows
    if drop:
        for name, rows in needed.items():
            missing |= rows & is_missing(table, name)
    if missing.all():
        raise InputError(f"every row lacks a value in one of {listing(needed)}")
    return missing


def is_missing(table: pd.DataFrame, name: str) -> np.ndarray:
    return holds(column_of(table, name), MISSING)


def advice(error: CellError) -> str:
    """How to leave out the row of a cell that could not be scored."""
    if error.value.casefold() in MISSING:
        return "--drop-missing leaves such rows out"
    return "To leave such rows out, name the value with --missing and add --drop-missing"


def _marked(table: pd.DataFrame, needed: Mapping[str, np.ndarray], marker: str) -> dict[str, np.ndarray]:
    """The rows that hold the marker, for each column in which some do."""
    name, equals, text = marker.partition("=")
    if equals:
        column = find_column(table, name)
        # The column need not be scored: status=timeout may be all that marks a trial.
        searched = {column: needed.get(column, np.ones(len(table), dtype=bool))}
    else:
        searched, text = dict(needed), marker
    found = {name: rows & holds(column_of(table, name), [text.strip()]) for name, rows in searched.items()}
    found = {name: rows for name, rows in found.items() if rows.any()}
    if found and not equals and _may_be_data(text.strip(), list(found.values())):
        raise InputError(
            f"--missing {text} could also be a real value in {listing(found)}; "
            f"name the column, as in --missing 'COLUMN={text}'"
        )
    return found


def _may_be_data(marker: str, hits: list[np.ndarray]) -> bool:
    """A 0 that marks a skipped rating is also every error's outcome, and a key coded 3 is also a rating."""
    if marker.casefold() in TRUE | FALSE:
        return True
    return bool(re.fullmatch(DECIMAL, marker)) and any((rows != hits[0]).any() for rows in hits)
