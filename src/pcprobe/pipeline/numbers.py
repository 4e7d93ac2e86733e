"""Whether two versions of a table or report have the same numbers, whatever their wording."""

import io
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

PROSE = {
    *("claim", "consequence", "definition", "description", "deviations", "effect_size_name", "environments"),
    *("group", "label", "notice", "quantity", "question", "reason", "role", "rule", "section", "source"),
    *("ours_text", "printed", "study", "title", "topic", "what"),
}
"""Text under these keys and columns is for readers. Any other text, such as a verdict, counts as a number."""
CLOSE = 1e-9
"""Relative. Statistics differ between machines in their last bits."""


def _least_scale(name: str) -> float:
    """An interval's end can be near zero, and still have the rounding error of its width."""
    return 1e-2 if name.split("_")[-1] in ("low", "high", "ci95") else 1e-6


class Difference(NamedTuple):
    where: str
    old: Any
    new: Any
    is_number: bool
    """False for wording, and as a rule for a column or key that only one of the two has."""


ABSENT, ROWS = "absent", "the number of rows"


def _has_all_rows(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    names = [name for name in old.columns.intersection(new.columns) if name not in PROSE]
    before, after = (
        Counter(t[names].to_csv(index=False, float_format="%.7g").splitlines()) for t in (old, new)
    )
    return before <= after


def _in_tables(
    old: pd.DataFrame, new: pd.DataFrame, tolerance: float, may_grow: bool
) -> Iterator[Difference]:
    if len(old) != len(new):
        yield Difference(ROWS, len(old), len(new), not (may_grow and _has_all_rows(old, new)))
        return
    added = new.columns.difference(old.columns)
    for name in old.columns.difference(new.columns):
        is_renamed = any(old[name].equals(new[other]) for other in added)
        is_lost = may_grow and old[name].dtype.kind in "fiub" and not is_renamed
        yield Difference(f"column {name}", "there", ABSENT, is_lost)
    for name in added:
        yield Difference(f"column {name}", ABSENT, "there", False)
    for name in old.columns.intersection(new.columns):
        before, after = old[name], new[name]
        numeric = before.dtype.kind in "fiu" and after.dtype.kind in "fiu"
        if numeric:
            # float32 columns come from a network, whose rounding errors scale with the column, not the cell.
            scale = np.nan_to_num(after.abs().max()) if after.dtype == np.float32 else _least_scale(name)
            values = before.to_numpy(float, na_value=np.nan), after.to_numpy(float, na_value=np.nan)
            same = np.isclose(*values, rtol=tolerance, atol=tolerance * scale, equal_nan=True)
        elif before.equals(after):
            continue
        else:
            same = ((before.astype(str) == after.astype(str)) | (before.isna() & after.isna())).to_numpy()
        if not same.all():
            row = int(same.argmin())
            counts = before.dtype.kind in "fiub" or name not in PROSE
            yield Difference(f"{name} in row {row}", before.iloc[row], after.iloc[row], counts)


def _in_json(old: Any, new: Any, tolerance: float, where: str = "", key: str = "") -> Iterator[Difference]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            inner = f"{where}.{name}".lstrip(".")
            if name in old and name in new:
                yield from _in_json(old[name], new[name], tolerance, inner, name)
            else:  # A key that is a number is a seed, so its absence is a missing row.
                yield Difference(inner, old.get(name, ABSENT), new.get(name, ABSENT), name.isdigit())
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for n, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from _in_json(before, after, tolerance, f"{where}[{n}]", key)
    elif isinstance(old, float) and isinstance(new, float):
        if not abs(old - new) <= tolerance * max(abs(old), abs(new), _least_scale(key)):
            yield Difference(where, old, new, True)
    elif old != new:
        is_text = all(isinstance(each, str | None) for each in (old, new))
        yield Difference(where, old, new, not (is_text and key in PROSE))


def compare(
    old: bytes, new: bytes, suffix: str, *, tolerance: float = CLOSE, may_grow: bool = False
) -> list[Difference]:
    """Numbers first. With `may_grow`, a table may gain rows, but must lose no row or column of numbers."""
    if suffix == ".parquet":
        before, after = (pd.read_parquet(io.BytesIO(each)) for each in (old, new))
        found = _in_tables(before, after, tolerance, may_grow)
    elif suffix == ".json":
        before, after = (json.loads(each) | {"provenance": None} for each in (old, new))
        found = _in_json(before, after, tolerance)
    else:
        found = iter([] if old == new else [Difference("its content", "one text", "another", False)])
    return sorted(found, key=lambda difference: not difference.is_number)
