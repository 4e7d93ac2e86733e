"""Reading the runs that a job lists."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pcprobe.analysis.readings import reading_of
from pcprobe.pipeline.job import Work


def evaluated_readouts(work: Work, run: dict[str, Any]) -> pd.DataFrame:
    """An imported run may have more images than the study evaluates, and those are left out."""
    return reading_of(work.table(f"{run['name']}/readouts"))[: work.settings.get("evaluated_images")]


def registered_readouts(work: Work) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Each listed run, with its readouts on the registered images."""
    for run in work.settings["runs"]:
        yield run, evaluated_readouts(work, run).head(work.settings["images"])
