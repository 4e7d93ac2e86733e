"""Reduce an evaluation to each readout's confidence and correctness."""

from typing import Any

import pandas as pd

from pcprobe.artefacts.job import Work
from pcprobe.inference.readouts import read_out


def build(work: Work) -> dict[str, Any]:
    return {"readouts": read_out(pd.read_parquet(work.inputs["evaluation"]))}
