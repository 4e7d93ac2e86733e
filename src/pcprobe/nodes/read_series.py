"""Reduce a series of readings to each readout's confidence and correctness."""

from typing import Any

import pandas as pd

from pcprobe.artefacts.job import Work
from pcprobe.predecessor.readouts import read_series


def build(work: Work) -> dict[str, Any]:
    return {"readouts": read_series(pd.read_parquet(work.inputs["evaluation"]))}
