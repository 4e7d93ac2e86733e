"""Read a CSV or Parquet file into a data frame whose index says where each row came from."""

import io
import re
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from pcprobe.errors import InputError
from pcprobe.tables.layout import Layout, find_layout

MAX_BYTES = 4 * 2**30
MAX_CELLS = 500_000_000
MAX_COLUMNS = 50_000
SAMPLE_LINES = 1000
SAMPLE_BYTES = 2**20


def read_table(path: str | Path) -> pd.DataFrame:
    """Read Parquet, or UTF-8 text separated by commas, semicolons, tabs or bars.

    Empty rows, and whatever precedes the header, are dropped. Cells of a text file stay text until `numbers`,
    `booleans` or `labels` is asked for their column. The index holds line numbers (for Parquet, row numbers).
    """
    path = Path(path)
    try:
        check_size(path)
        data = path.read_bytes()
        table = _parquet(data) if data.startswith(b"PAR1") else _delimited(data)
        if table.empty:
            raise InputError("it has a header but no rows")
    except UnicodeDecodeError:
        raise InputError(
            f"cannot read {path}: it is not Parquet or UTF-8 text; save it as CSV UTF-8"
        ) from None
    except (InputError, pa.ArrowException) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    return table


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_BYTES / 2**30:g} GiB")


def _check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"it has {rows:,} rows and {columns:,} columns; "
            f"the limits are {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
        )


def _parquet(data: bytes) -> pd.DataFrame:
    file = pa.parquet.ParquetFile(pa.BufferReader(data))
    rows, columns = file.metadata.num_rows, file.metadata.num_columns
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    values = sum(group.column(i).num_values for group in groups for i in range(columns))
    _check_shape(rows, max(columns, values // max(rows, 1)))  # A column of lists counts as several.
    table = file.read().to_pandas(ignore_metadata=True, types_mapper=pd.ArrowDtype)
    table.index = pd.RangeIndex(1, len(table) + 1, name="row")
    return table.dropna(how="all")


def _delimited(data: bytes) -> pd.DataFrame:
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
    layout = find_layout((list(islice(text, 10)) + text.readlines(SAMPLE_BYTES))[:SAMPLE_LINES])
    _check_shape(data.count(b"\n") or data.count(b"\r"), len(layout.names))
    header_end = next(islice(re.finditer(rb"\r\n?|\n|\Z", data), layout.header_line - 1, None)).end()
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


def _require_closed_quotes(data: bytes, start: int, separator: str) -> None:
    """A stray quote runs on to the next one or to the end, and takes the rows between into its cell."""
    inside = f"[^{separator}\\r\\n]"
    quoted = re.compile(f'(?<!{inside})"(?:[^"]++|"")*+(" *(?!{inside}))?'.encode())
    for cell in quoted.finditer(data, start):
        if not cell[1] and b"\n" in cell[0].rstrip():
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
