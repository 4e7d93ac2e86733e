"""Reading the runs that a job lists."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pcprobe.pipeline.job import Work


def registered_readouts(work: Work) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Each listed run, with its readouts on the registered images."""
    for run in work.settings["runs"]:
        yield run, pd.read_parquet(work.inputs[f"{run['name']}/readouts"]).head(work.settings["images"])
