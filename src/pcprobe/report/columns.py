"""A table as columns that hold one number, or one text, in each cell."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from pcprobe.report.document import Cell, Number, Table

PRINTED_CHARACTERS = 112
"""What fits across A4 and Letter in the type that page.css prints tables in, padding included."""
LONGEST_TEXT = 22
"""Longer text wraps, but only between words."""
BOLD = 1.2
"""How much wider a heading's letters are."""


class Part(NamedTuple):
    """The values under a heading, or their SDs, or one end of their intervals."""

    name: str
    cells: list[Cell]


class Column(NamedTuple):
    heading: str
    parts: list[Part]
    numeric: bool


def shown(cell: Cell) -> str:
    """With a hyphen for a minus sign, so that a spreadsheet takes a copied cell for a number."""
    if isinstance(cell, str):
        return cell
    return cell.missing if pd.isna(cell.value) else format(cell.value, cell.form)


def sd_form(form: str) -> str:
    return form.removeprefix("+").replace("3g", "2g")


def _column(heading: str, cells: Sequence[Cell]) -> Column:
    numbers = [cell if isinstance(cell, Number) else Number(None) for cell in cells]
    parts = [Part("", list(cells))]
    if any(pd.notna(each.sd) for each in numbers):
        parts.append(Part("SD", [Number(each.sd, sd_form(each.form), missing="") for each in numbers]))
    intervals = [each.interval or (None, None) for each in numbers]
    if any(pd.notna(low) for low, _ in intervals):
        for name, ends in zip(("from", "to"), zip(*intervals, strict=True), strict=True):
            pairs = zip(ends, numbers, strict=True)
            parts.append(Part(name, [Number(end, each.form, missing="") for end, each in pairs]))
    return Column(heading, parts, any(isinstance(cell, Number) for cell in cells))


def columns(table: Table) -> list[Column]:
    return [_column(heading, [row[n] for row in table.rows]) for n, heading in enumerate(table.header)]


def _characters(column: Column) -> int:
    widths = [max((len(shown(cell)) for cell in part.cells), default=0) for part in column.parts]
    words = [word for cell in column.parts[0].cells for word in shown(cell).split()]
    return max(
        sum(min(width, LONGEST_TEXT) + 1 for width in widths),
        max(map(len, words), default=0) + 1,
        round(BOLD * max(map(len, column.heading.split()), default=0)) + 1,
    )


def bands(table: Table, characters: int = PRINTED_CHARACTERS) -> Iterator[list[Column]]:
    """Its columns in groups that each fit across a sheet of paper, and each begin with the rows' names."""
    every = columns(table)
    names, band = every[: table.labels], every[: table.labels]
    for column in every[table.labels :]:
        if len(band) > len(names) and sum(map(_characters, [*band, column])) > characters:
            yield band
            band = list(names)
        band.append(column)
    yield band


def lines(band: Sequence[Column]) -> Iterator[list[tuple[Column, Part, Cell]]]:
    """The cells of each row, with where each belongs."""
    parts = [(column, part) for column in band for part in column.parts]
    for row in range(len(parts[0][1].cells)):
        yield [(column, part, part.cells[row]) for column, part in parts]
