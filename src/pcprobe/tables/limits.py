"""The largest files and tables that are read."""

from pcprobe.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_PARSED_BYTES = 2**30
"""For JSON Lines and unzipped workbooks, whose every value becomes a Python object."""
MAX_CELLS = 500_000_000
MAX_COLUMNS = 50_000


def check_size(size: int, *, parsed: bool = False) -> None:
    limit = MAX_PARSED_BYTES if parsed else MAX_BYTES
    if size > limit:
        raise InputError(f"its contents are larger than the limit of {limit / 2**30:g} GiB")


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"it has {rows:,} rows and {columns:,} columns; "
            f"the limits are {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
        )
