"""Build a job's outputs again in memory, and compare them with the stored ones."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pcprobe.files import differences, read_json
from pcprobe.pipeline.formats import encode
from pcprobe.pipeline.job import Folder, Job
from pcprobe.pipeline.runner import node_of, work_for

TOLERANCE = {"always": 1e-9, "deep": 1e-4}
"""Relative. Statistics differ between machines in their last bits, and float32 networks in a few more."""


def _table_differences(stored: pd.DataFrame, derived: pd.DataFrame, tolerance: float) -> Iterator[str]:
    if len(stored) != len(derived):
        yield f"it has {len(stored)} rows, and its inputs give {len(derived)}"
        return
    for name in stored.columns.symmetric_difference(derived.columns):
        yield f"column {name} is {'extra' if name in stored else 'missing'}"
    for name in stored.columns.intersection(derived.columns):
        old, new = stored[name], derived[name]
        if old.dtype.kind == new.dtype.kind == "f":
            # float32 columns come from a network, whose rounding errors scale with the column, not the cell.
            floor = tolerance * (new.abs().max() if new.dtype == np.float32 else 1e-6)
            same = np.isclose(old, new, rtol=tolerance, atol=floor, equal_nan=True)
        else:
            same = ((old.astype(str) == new.astype(str)) | (old.isna() & new.isna())).to_numpy()
        if not same.all():
            row = int(same.argmin())
            yield f"{name} in row {row} is {old.iloc[row]}, and its inputs give {new.iloc[row]}"


def _differences(path: Path, payload: Any, tolerance: float) -> Iterator[str]:
    content = encode(payload, path.suffix, {})
    if path.suffix == ".parquet":
        yield from _table_differences(pd.read_parquet(path), pd.read_parquet(io.BytesIO(content)), tolerance)
    elif path.suffix == ".json":
        for key, old, new in differences(
            read_json(path) | {"provenance": {}}, json.loads(content), tolerance
        ):
            yield f"{key} is {old}, and its inputs give {new}"
    elif path.read_bytes() != content:
        yield "its content is not what its inputs give"


def replay(job: Job, folder: Folder) -> Iterator[tuple[Path, str]]:
    """The first difference in each output."""
    payloads = node_of(job).build(work_for(job, folder))
    for key, name in job.outputs.items():
        try:
            difference = next(_differences(folder / name, payloads[key], TOLERANCE[job.replay]), None)
        except (OSError, ValueError, TypeError):
            difference = "it cannot be read"
        if difference:
            yield folder / name, difference
