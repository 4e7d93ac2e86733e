"""Score every reading of the six conditions."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.studies.six_conditions.measures import measure


def build(work: Work) -> dict[str, Any]:
    return measure(work.settings, work.table)
