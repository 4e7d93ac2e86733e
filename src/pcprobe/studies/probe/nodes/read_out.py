"""Reduce an evaluation to each readout's confidence and correctness."""

from typing import Any

import pandas as pd

from pcprobe.analysis.readouts import read_out
from pcprobe.pipeline.job import Work


def build(work: Work) -> dict[str, Any]:
    return {"readouts": read_out(pd.read_parquet(work.inputs["evaluation"]))}
