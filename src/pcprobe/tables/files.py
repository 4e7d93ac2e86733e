"""Read a file into a data frame whose index says where each row came from."""

import io
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from pcprobe.errors import InputError
from pcprobe.tables.columns import listing
from pcprobe.tables.delimited import read_delimited
from pcprobe.tables.limits import check_shape, check_size

JSON_LINES = (".jsonl", ".ndjson")
JSON_BLOCK = 10_000  # Lines parsed at once.
WORKBOOKS = (".xlsx", ".xlsm")
AS_ARRAY = "save each array with numpy.save, as .npy"
AS_TABLE = "export the table as CSV or Parquet"
UNREAD_FORMATS = {
    (".pt", ".pth", ".ckpt"): "a PyTorch file, which could run code when loaded; " + AS_ARRAY,
    (".pkl", ".pickle", ".joblib"): "a pickle, which could run code when loaded; " + AS_TABLE,
    (".npz",): "a NumPy archive; " + AS_ARRAY,
    (".safetensors",): "a safetensors file; " + AS_ARRAY,
    (".h5", ".hdf5"): "an HDF5 file; " + AS_TABLE,
    (".mat",): "a MATLAB file; " + AS_TABLE,
    (".rds", ".rda", ".rdata"): "an R data file; " + AS_TABLE,
    (".sav", ".dta", ".sas7bdat"): "an SPSS, Stata or SAS file; " + AS_TABLE,
    (".feather", ".arrow"): "an Arrow file; " + AS_TABLE,
    (".ods", ".xlsb", ".numbers"): "a spreadsheet of another kind than .xlsx; " + AS_TABLE,
    (".json",): "JSON; save it with one object per line, and name it .jsonl",
    (".zip", ".tar", ".tgz", ".7z", ".bz2", ".xz", ".zst"): "packed otherwise than by gzip alone; unpack it",
}


def read_table(path: str | Path, *, sheet: str | None = None) -> pd.DataFrame:
    """Read delimited UTF-8 text, Parquet, JSON Lines (.jsonl) or a workbook (.xlsx), gzipped (.gz) or not.

    Empty rows, and whatever precedes the header, are dropped. Cells of a text file stay text until `numbers`,
    `booleans` or `labels` is asked for their column. The index holds line, row or record numbers.
    """
    path = Path(path)
    check_format(path)
    suffix = _suffix(path)
    try:
        if sheet is not None and suffix not in WORKBOOKS:
            raise InputError("it is not a workbook, so it has no sheets")
        check_size(path.stat().st_size)
        data = _gunzip(path) if path.suffix.lower() == ".gz" else path.read_bytes()
        if data.startswith(b"PAR1"):
            table = _parquet(data)
        elif suffix in JSON_LINES:
            table = _json_lines(data)
        elif suffix in WORKBOOKS:
            table = _workbook(data, sheet)
        else:
            table = read_delimited(data)
        if table.empty:
            raise InputError("it has a header but no rows")
    except UnicodeDecodeError:
        raise InputError(
            f"cannot read {path}: it is not UTF-8 text, Parquet, .gz or .xlsx; save it as CSV UTF-8"
        ) from None
    except (InputError, pa.ArrowException) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    return table


def check_format(path: Path) -> None:
    """Refuse, by its name, a file of a kind that is not read."""
    for suffixes, advice in UNREAD_FORMATS.items():
        if _suffix(path) in suffixes:
            raise InputError(f"cannot read {path}: it is {advice}")


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _gunzip(path: Path) -> bytes:
    data = io.BytesIO()
    with pa.input_stream(path, compression="gzip") as stream:
        try:
            while block := stream.read(2**24):
                data.write(block)
                check_size(data.tell())
        except OSError as error:
            raise InputError(f"it is not a whole gzip file ({error})") from None
    return data.getvalue()


def _parquet(data: bytes) -> pd.DataFrame:
    file = pa.parquet.ParquetFile(pa.BufferReader(data))
    rows, columns = file.metadata.num_rows, file.metadata.num_columns
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    values = sum(group.column(i).num_values for group in groups for i in range(columns))
    check_shape(rows, max(columns, values // max(rows, 1)))  # A column of lists counts as several.
    table = file.read().to_pandas(ignore_metadata=True, types_mapper=pd.ArrowDtype)
    table.index = pd.RangeIndex(1, len(table) + 1, name="row")
    return table.dropna(how="all")


def _json_lines(data: bytes) -> pd.DataFrame:
    """Through pandas, since pyarrow refuses a file if any field, however nested, mixes numbers and text."""
    check_size(len(data), parsed=True)
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig")
    try:
        with pd.read_json(
            text, lines=True, chunksize=JSON_BLOCK, dtype=False, convert_axes=False, precise_float=True
        ) as reader:
            blocks = list(reader)
    except UnicodeDecodeError:
        raise
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"it does not have one whole JSON object on each line ({error})") from None
    check_shape(sum(map(len, blocks)), len({name for block in blocks for name in block}))
    table = pd.concat(blocks) if blocks else pd.DataFrame()
    table.columns = table.columns.astype(str)
    table.index = pd.RangeIndex(1, len(table) + 1, name="record")
    return table


def _workbook(data: bytes, sheet: str | None) -> pd.DataFrame:
    """A sheet has titles, notes and empty rows just as the CSV saved from it would, and is read as that."""
    from python_calamine import CalamineError

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), parsed=True)
        sheets = pd.read_excel(
            io.BytesIO(data), sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except (zipfile.BadZipFile, CalamineError) as error:
        raise InputError(f"it does not open as an Excel workbook ({error}); save it as CSV UTF-8") from None
    filled = [name for name, cells in sheets.items() if not cells.empty]
    if not filled:
        raise InputError("it is empty")
    if sheet is None and len(filled) > 1:
        raise InputError(f"it has the sheets {listing(filled)}; choose one with pcprobe score --sheet")
    if sheet is not None and sheet not in filled:
        raise InputError(f"it has no sheet {sheet!r} with cells, but only {listing(filled)}")
    # A line break within a cell would put the line numbers out of step with the sheet's rows.
    cells = sheets[sheet or filled[0]].replace(r"[\r\n]+", " ", regex=True)
    table = read_delimited(cells.to_csv(sep="\t", header=False, index=False).encode())
    return table.rename_axis("row")
