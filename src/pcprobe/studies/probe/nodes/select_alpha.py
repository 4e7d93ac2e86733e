"""Choose α_gen from the calibration sweep."""

from typing import Any

import pandas as pd

from pcprobe.analysis.selection import select_alpha
from pcprobe.pipeline.job import Work


def build(work: Work) -> dict[str, Any]:
    return {"selection": select_alpha(pd.read_parquet(work.inputs["sweep"]), **work.settings)}
