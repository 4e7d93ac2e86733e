"""Fetch a column by the name a user typed, as numbers, booleans or labels."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pcprobe.errors import InputError
from pcprobe.tables.layout import name_key, unquoted

MAX_LABELS = 100_000
MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null"}
TRUE = {"1", "true", "t", "yes", "y", "correct", "wahr", "vrai", "verdadero"}
FALSE = {"0", "false", "f", "no", "n", "incorrect", "wrong", "error", "falsch", "faux", "falso"}
DECIMAL = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
INFINITY = r"(?i)^[-+]?inf(inity)?$"
COMMA_GROUPS = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
POINT_GROUPS = r"^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$"


class CellError(InputError):
    """A cell does not hold what its column should. It may be missing, or a marker that stands for that."""

    def __init__(self, message: str, value: str) -> None:
        super().__init__(message)
        self.value = value


def listing(names: Iterable[object], most: int = 12) -> str:
    shown = [repr(str(name)[:40]) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def find_column(table: pd.DataFrame, name: str) -> str:
    """The table's spelling of `name`: an exact match, or else one that has the same `name_key`."""
    return table.columns[_position(table, name)]


def column_of(table: pd.DataFrame, name: str) -> pd.Series:
    """The column that `find_column` finds."""
    if table.columns.is_unique and name in table.columns:  # Quicker, which tells in wide tables.
        return table[name]
    return table.iloc[:, _position(table, name)]


def _position(table: pd.DataFrame, name: str) -> int:
    """Of identical twins, the first one's."""
    if name in table.columns:
        found = table.columns.get_loc(name)  # If the name repeats, a slice or a mask.
        if isinstance(found, int):
            return found
        positions = np.arange(table.shape[1])[found].tolist()
    else:
        key = name_key(name)
        positions = [i for i, each in enumerate(table.columns) if name_key(each) == key]
    if not positions:
        raise InputError(
            f"there is no column {name!r}; the columns are {listing(filter(None, table.columns))}"
        )
    first, *others = positions
    if not all(table.iloc[:, i].equals(table.iloc[:, first]) for i in others):
        raise InputError(
            f"more than one column is called {name!r}, and they differ: "
            f"{listing(table.columns[positions])}; rename all but one"
        )
    return first


def refuse(column: pd.Series, bad: np.ndarray, problem: str) -> NoReturn:
    """Name the first cell of `column` at which `bad` is true."""
    first, others = int(bad.argmax()), int(bad.sum()) - 1
    value = column.iloc[first]
    value = "" if pd.isna(value) is True else str(value).strip()
    if value.casefold() in MISSING:
        problem = "is a missing value; fill it in or remove the row"
    cell = repr(value[:40]) if value else "the empty cell"
    message = f"column {column.name!r}, {column.index.name or 'row'} {column.index[first]}: {cell} {problem}"
    if others:
        message += f" ({others:,} more in this column)"
    raise CellError(message, value)


def numbers(table: pd.DataFrame, name: str, *, allow: float | None = None) -> np.ndarray:
    """A column as float64, correctly rounded, and finite but for the one infinity that `allow` names.

    Decimal commas and percentages are understood.
    """
    column = column_of(table, name)
    cells, decimal_comma = cells_of(column), table.attrs.get("decimal_comma", False)
    if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type):
        values = cells.cast(pa.float64(), safe=False).to_numpy()
    else:
        values = _parse(column, _text(column), decimal_comma)
    bad = ~np.isfinite(values)
    if allow is not None:
        bad &= values != allow
    if bad.any():
        refuse(column, bad, "is not a finite number")
    return values


def booleans(table: pd.DataFrame, name: str) -> np.ndarray:
    """A column of 1/0, true/false, yes/no or correct/incorrect, in any letter case."""
    column = column_of(table, name)
    codes, spellings = _distinct(column)
    words = [spelling.casefold() for spelling in spellings]
    known = np.array([word in TRUE or word in FALSE for word in words])
    if not known.all():
        refuse(column, ~known[codes], "is not 1 or 0, true or false, yes or no")
    return np.array([word in TRUE for word in words])[codes]


def label_key(label: str) -> str:
    """What labels are compared by. Case is ignored, except in single letters, where it may be the point."""
    return label.casefold() if len(label) > 1 else label


def categories(table: pd.DataFrame, name: str) -> pd.Categorical:
    """A column of labels, in order of first appearance. Equal `label_key`s take the first spelling."""
    column = column_of(table, name)
    codes, spellings = _distinct(column)
    missing = np.array([spelling.casefold() in MISSING for spelling in spellings])
    if missing.any():
        refuse(column, missing[codes], "is a missing value")
    first_spelling: dict[str, str] = {}
    for each in spellings:
        first_spelling.setdefault(label_key(each), each)
    merged, names = pd.factorize(pd.Index([first_spelling[label_key(each)] for each in spellings]))
    return pd.Categorical.from_codes(merged[codes], names)


def labels(table: pd.DataFrame, name: str) -> np.ndarray:
    """`categories` as an array of str. Whole numbers lose any decimals: 6.0 is "6"."""
    return np.asarray(categories(table, name), dtype=object)


def holds(column: pd.Series, values: Iterable[str]) -> np.ndarray:
    """Where the column holds one of `values`: as labels, by `label_key`, and as numbers, by value."""
    cells, values = cells_of(column), list(values)
    wanted = [float(each) for each in values if re.fullmatch(DECIMAL, each)]
    found = np.zeros(len(cells), dtype=bool)
    if any(each.casefold() in MISSING for each in values):
        found |= cells.is_null(nan_is_null=True).to_numpy()
    if pa.types.is_nested(cells.type):
        return found
    if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
        return found | np.isin(cells.to_numpy(), wanted)
    text = pc.utf8_trim(pc.utf8_trim_whitespace(_text(column)), '"')
    letters = pa.array([each for each in values if len(each) == 1], pa.string())
    words = pa.array([each.lower() for each in values if len(each) != 1], pa.string())
    found |= pc.is_in(text, letters).to_numpy() | pc.is_in(pc.utf8_lower(text), words).to_numpy()
    if wanted:
        with_points = pc.replace_substring(pc.replace_substring(text, "−", "-"), ",", ".")
        found |= np.isin(_floats(with_points), wanted)
    return found


def cells_of(column: pd.Series) -> pa.ChunkedArray:
    try:
        return pa.chunked_array(pa.array(column))
    except (pa.ArrowException, OverflowError):  # One field of JSON can hold both numbers and text.
        return pa.chunked_array(pa.array(column.astype("string")))


def _text(column: pd.Series) -> pa.ChunkedArray:
    cells = cells_of(column)
    try:
        return cells.cast(pa.string()).fill_null("")
    except pa.ArrowException:
        raise InputError(f"column {column.name!r} holds {cells.type}, not single values") from None


def _distinct(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's position among the column's distinct values, and those values tidied."""
    encoded = _text(column).dictionary_encode().combine_chunks()
    if len(encoded.dictionary) > MAX_LABELS:
        raise InputError(
            f"column {column.name!r} has {len(encoded.dictionary):,} distinct values, "
            f"too many for outcomes or labels (the limit is {MAX_LABELS:,})"
        )
    spellings = [unquoted(unicodedata.normalize("NFKC", each)) for each in encoded.dictionary.to_pylist()]
    # Beside a bare 10, the three zeros of 10,000 are not decimals.
    bare = any(map(str.isdecimal, spellings))
    tidied = [
        each if bare and re.fullmatch(r"-?[1-9]\d{0,2}[.,]000", each) else _tidy(each) for each in spellings
    ]
    return encoded.indices.to_numpy(), tidied


def _tidy(label: str) -> str:
    if re.fullmatch(r"-?\d\.\d+[eE][-+]\d\d", label) and float(label).is_integer():
        return str(int(float(label)))
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", label)


def _parse(column: pd.Series, text: pa.ChunkedArray, decimal_comma: bool) -> np.ndarray:
    """Numbers from text, with NaN for the cells that hold none. Plain columns skip the tidying."""
    try:
        return _with_points(column, text, decimal_comma).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        pass
    text = pc.utf8_trim(pc.utf8_normalize(text, "NFKC"), ' \t\r\n"')
    text = pc.replace_substring(text, "−", "-")
    text = pc.replace_substring_regex(text, r"(\d)[ '’](\d{3})", r"\1\2")
    percent = pc.ends_with(text, "%").to_numpy()
    text = _with_points(column, pc.utf8_rtrim(text, " %"), decimal_comma)
    if percent.any():
        if not percent.all():
            refuse(column, ~percent, "has no % sign, unlike other cells")
        text = pc.binary_join_element_wise(text, "e-2", "")
    return _floats(text)


def _floats(text: pa.ChunkedArray) -> np.ndarray:
    is_number = pc.match_substring_regex(text, f"{DECIMAL}|{INFINITY}")
    return pc.if_else(is_number, text, "nan").cast(pa.float64()).to_numpy()


def _with_points(column: pd.Series, text: pa.ChunkedArray, decimal_comma: bool) -> pa.ChunkedArray:
    """Decide which of comma and point is the column's decimal mark, and rewrite it with points only."""
    commas = pc.match_substring(text, ",").to_numpy()
    if not commas.any() and not decimal_comma:
        return text
    points = pc.match_substring(text, ".").to_numpy()

    def grouped(where: np.ndarray, pattern: str) -> bool:
        cells = pc.utf8_trim_whitespace(text.filter(where))
        if not re.match(pattern, cells[0].as_py()):  # The first cell nearly always settles it.
            return False
        return pc.all(pc.match_substring_regex(cells, pattern)).as_py()

    ambiguous = "could have a decimal mark or a thousands separator; save the column without separators"
    if not commas.any():
        if points.any() and grouped(points, POINT_GROUPS):
            refuse(column, points, ambiguous)
        return text
    if not points.any():
        if not decimal_comma and grouped(commas, COMMA_GROUPS):
            refuse(column, commas, ambiguous)
        return pc.replace_substring(text, ",", ".")
    comma_groups, point_groups = grouped(commas, COMMA_GROUPS), grouped(points, POINT_GROUPS)
    if comma_groups and not point_groups:
        return pc.replace_substring(text, ",", "")
    if point_groups and not comma_groups:
        return pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
    rarer = min(commas, points, key=np.sum)
    refuse(column, rarer, "is not a number written like the others: the column mixes commas and points")
