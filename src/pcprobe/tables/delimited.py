"""Read UTF-8 text whose cells are separated by commas, semicolons, tabs or bars."""

import io
import re
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pcprobe.errors import InputError
from pcprobe.tables.layout import Layout, find_layout
from pcprobe.tables.limits import check_shape

SAMPLE_LINES = 1000
SAMPLE_BYTES = 2**20


def read_delimited(data: bytes) -> pd.DataFrame:
    """The cells stay text, and the index holds line numbers."""
    layout = find_layout(_first_lines(data))
    check_shape(data.count(b"\n") or data.count(b"\r"), len(layout.names))
    header_end = _end_of_line(data, layout.header_line)
    if header_end == len(data):
        return pd.DataFrame()
    cells, skipped = _cells(pa.py_buffer(data)[header_end:], layout)
    lines = np.delete(np.arange(len(cells) + len(skipped)), skipped) + layout.header_line + 1
    if b'"' in data:  # A quoted cell may span lines.
        breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in cells.columns)
        lines += np.cumsum(breaks) - breaks
        if np.any(breaks):
            _require_closed_quotes(data, header_end, layout.separator)
    table = cells.to_pandas(types_mapper=pd.ArrowDtype)
    table.columns, table.index = layout.names, pd.Index(lines, name="line")
    table.attrs["decimal_comma"] = layout.decimal_comma
    empty = _empty_rows(cells)
    return table[~empty] if empty.any() else table


def _first_lines(data: bytes) -> list[str]:
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
    lines = list(islice(text, 10))  # However long they are.
    lines += text.readlines(SAMPLE_BYTES)
    return lines[:SAMPLE_LINES]


def _end_of_line(data: bytes, line: int) -> int:
    ends = re.finditer(rb"\r\n?|\n|\Z", data)
    return list(islice(ends, line))[-1].end()


def _require_closed_quotes(data: bytes, start: int, separator: str) -> None:
    """A stray quote runs on to the next one or to the end, and takes the rows between into its cell."""
    inside = f"[^{separator}\\r\\n]"
    opening, content, closing = f'(?<!{inside})"', '(?:[^"]++|"")*+', f'" *(?!{inside})'
    quoted = re.compile(f"{opening}{content}(?P<closing>{closing})?".encode())
    for cell in quoted.finditer(data, start):
        if not cell["closing"] and b"\n" in cell[0].rstrip():
            line = data.count(b"\n", 0, cell.start()) + 1
            raise InputError(f"a quote on line {line} is never closed")


def _cells(body: pa.Buffer, layout: Layout) -> tuple[pa.Table, list[int]]:
    """The cells below the header as text, and the positions of the blank and comment rows left out."""
    names = [str(i) for i in range(len(layout.names))]
    skipped, ragged = [], []

    def on_wrong_width(row: pa.csv.InvalidRow) -> str:
        comment = row.text.startswith("#" if row.actual_columns == 1 else "# ")
        if row.text.replace(layout.separator, "").strip() and not comment:
            ragged.append(row)
            return "error"
        skipped.append(row.number - 1)
        return "skip"

    try:
        cells = pa.csv.read_csv(
            pa.BufferReader(body),
            # Rows are numbered only when there is one thread.
            pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**23),
            pa.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_wrong_width,
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        raise InputError(
            f"line {layout.header_line + row.number} does not have the header's "
            f"{row.expected_columns} cells, but {row.actual_columns}: {row.text[:60]!r}"
        ) from None
    return cells, skipped


def _empty_rows(cells: pa.Table) -> np.ndarray:
    empty = np.ones(len(cells), dtype=bool)
    for column in cells.columns:
        empty &= pc.equal(pc.utf8_trim_whitespace(column), "").to_numpy()
        if not empty.any():
            break
    return empty
