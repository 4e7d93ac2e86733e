"""Find the separator and the header of a delimited file from its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from pcprobe.errors import InputError

# The comma is last, and so loses ties: it may be the decimal mark of a file that uses one of the others.
SEPARATORS = "\t;|,"
NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")

Row = tuple[int, list[str]]  # The line on which a row ends, and its cells.


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    header_line: int
    decimal_comma: bool


def find_layout(lines: list[str]) -> Layout:
    """Choose the separator that gives the longest run of equally wide rows, then the header among them."""
    splits = {separator: _rows(lines, separator) for separator in SEPARATORS}
    separator = max(splits, key=lambda each: _longest_run(splits[each]))
    if not _longest_run(splits[separator]):
        separator = ","
    rows = splits[separator]
    if not rows:
        raise InputError("it is empty")
    body = [cells for _, cells in rows[len(rows) // 2 :]]
    width = Counter(map(len, body)).most_common(1)[0][0]
    used = {i for cells in body if len(cells) == width for i, cell in enumerate(cells) if cell}
    line, names = _header(rows, used)
    if len(names) > max(used):  # Only the rows below the header may end in a separator.
        names += [""] * (width - len(names))
    decimal_comma = separator == ";" and any(
        "," in cell and NUMBER.fullmatch(cell) for cells in body for cell in cells
    )
    return Layout(separator, names, line, decimal_comma)


def _rows(lines: list[str], separator: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=separator)
    rows = []
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append((reader.line_num, [unquoted(cell) for cell in cells]))
    except csv.Error as error:
        if separator == "," and not rows:
            raise InputError(f"line {reader.line_num}: {error}") from None
    return rows


def unquoted(cell: str) -> str:
    """A cell without surrounding space, or the quotes that a space after the separator leaves on it."""
    return re.sub(r'^"(.*)"$', r"\1", cell.strip()).strip()


def _longest_run(rows: list[Row]) -> int:
    runs = groupby(len(cells) for _, cells in rows)
    return max((len(list(run)) for width, run in runs if width > 1), default=0)


def _header(rows: list[Row], used: set[int]) -> Row:
    """The first row that names the columns in use; titles and notes above it fill only some of them."""
    fallback = None
    for line, cells in rows:
        filled = {i for i, cell in enumerate(cells) if cell}
        if cells[0].startswith("# ") and len(filled) < len(used):
            continue
        numeric = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
        if filled >= used - {0} and not numeric:  # An index column is often saved without a name.
            return line, cells
        if 2 * len(filled) > len(used):
            fallback = fallback or (line, cells)
        if filled >= used - {0} and len(used) > 2:
            break  # Data, or a header with numbers for names; no later row can be the header.
    return fallback or rows[0]
