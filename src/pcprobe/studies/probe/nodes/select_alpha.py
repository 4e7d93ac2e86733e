"""Choose α_gen from the calibration sweep."""

from typing import Any

from pcprobe.analysis.selection import select_alpha
from pcprobe.pipeline.job import Work


def build(work: Work) -> dict[str, Any]:
    return {"selection": select_alpha(work.table("sweep"), **work.settings)}
