"""Choose α_gen from the calibration sweep."""

from typing import Any

import pandas as pd

from pcprobe.artefacts.job import Work
from pcprobe.inference.selection import select_alpha


def build(work: Work) -> dict[str, Any]:
    return {"selection": select_alpha(pd.read_parquet(work.inputs["sweep"]), **work.settings)}
