"""Find the separator and the header of a delimited file from its first lines."""

import csv
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from pcprobe.errors import InputError

# The comma is last, and so loses ties: it may be the decimal mark of a file that uses one of the others.
SEPARATORS = "\t;|,"
NOTE_ROWS = 12
NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
DECIMAL_POINT = re.compile(r"[-+]?(0?\.\d+|\d+\.(\d{1,2}|\d{4,}))")  # Cannot be a thousands separator.
R_HEADER = re.compile(r'"[^"]*"( "[^"]*")+\s*')  # As write.table gives it by default.

Row = tuple[int, list[str]]  # The line on which a row ends, and its cells.


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    header_line: int
    decimal_comma: bool


def find_layout(lines: list[str]) -> Layout:
    """Choose the separator that gives the longest run of equally wide rows, then the header among them."""
    separators = " " + SEPARATORS if lines and R_HEADER.fullmatch(lines[0]) else SEPARATORS
    splits = {separator: _rows(lines, separator) for separator in separators}
    separator = max(splits, key=lambda each: _longest_run(splits[each]))
    if not _longest_run(splits[separator]):
        separator = ","
    rows = splits[separator]
    if not rows:
        raise InputError("it is empty")
    body = [cells for _, cells in rows[len(rows) // 2 :]]  # The later half is past any notes.
    width = Counter(map(len, body)).most_common(1)[0][0]
    used = {i for cells in body if len(cells) == width for i in _filled(cells)}
    line, names = _header(rows, used)
    below = [cells for end, cells in rows if end > line]
    numbers = [cell for cells in below for cell in cells if NUMBER.fullmatch(cell)]
    commas = any("," in cell for cell in numbers)
    points = any(map(DECIMAL_POINT.fullmatch, numbers))
    if len(names) > max(used):  # Only the rows below the header may end in a separator.
        names += [""] * (width - len(names))
    elif len(names) == width - 1 and below:
        # R gives its row names no heading. But a cell too many is also what an unquoted 0,5 leaves.
        quoted = lines[line].startswith('"')
        may_be_split_number = separator == "," and not quoted and not any("." in cell for cell in numbers)
        distinct = len({cells[0] for cells in below}) == len(below)
        if distinct and not may_be_split_number:
            names = ["", *names]
    return Layout(separator, names, line, decimal_comma=separator == ";" and commas and not points)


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


def name_key(name: object, separator: str = "") -> str:
    """A column name without case or NumPy's "# ", with `separator` for spaces, hyphens and underscores."""
    text = unicodedata.normalize("NFKC", str(name)).removeprefix("# ")
    return re.sub(r"[\s_-]+", separator, text).casefold()


def unquoted(cell: str) -> str:
    """A cell without surrounding space, or the quotes that a space after the separator leaves on it."""
    return re.sub(r'^"(.*)"$', r"\1", cell.strip()).strip()


def _longest_run(rows: list[Row]) -> int:
    runs = groupby(len(cells) for _, cells in rows)
    return max((len(list(run)) for width, run in runs if width > 1), default=0)


def _header(rows: list[Row], used: set[int]) -> Row:
    """The first row that names the columns in use; titles and notes above it fill only some of them."""
    fallback = None
    for line, cells in _below_notes(rows, used):
        if _names_all(cells, used):
            return line, cells
        filled = _filled(cells)
        comment = cells[0].startswith("# ") and len(filled) < len(used)
        if len(filled) > len(used) / 2 and not comment:
            fallback = fallback or (line, cells)
            if filled >= used:
                break  # Data, or a header with numbers for names; no later row can be the header.
    return fallback or rows[0]


def _below_notes(rows: list[Row], used: set[int]) -> list[Row]:
    """Drop notes as wide as the table, which a blank line sets off from a header followed by numbers.

    Rows that start with a number, or lie above a repeated header, are data and not notes.
    """
    for i in range(1, min(len(rows) - 1, NOTE_ROWS)):
        previous_line, previous = rows[i - 1]
        line, candidate = rows[i]
        if NUMBER.fullmatch(previous[0]) or any(_alike(cells, candidate) for _, cells in rows[:i]):
            break
        after_blank = line > previous_line + 1
        if (
            after_blank
            and _names_all(candidate, used)
            and all(_has_number(cells) for _, cells in rows[i + 1 :])
        ):
            return rows[i:]
    return rows


def _alike(first: list[str], second: list[str]) -> bool:
    return set(map(name_key, first)) == set(map(name_key, second))


def _filled(cells: list[str]) -> set[int]:
    return {i for i, cell in enumerate(cells) if cell}


def _has_number(cells: list[str]) -> bool:
    return any(map(NUMBER.fullmatch, cells))


def _names_all(cells: list[str], used: set[int]) -> bool:
    return _filled(cells) >= used - {0} and not _has_number(cells)  # An index column often has no name.
