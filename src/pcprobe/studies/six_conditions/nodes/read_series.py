"""Reduce a series of readings to each readout's confidence and correctness."""

from typing import Any

import pandas as pd

from pcprobe.pipeline.job import Work
from pcprobe.studies.networks.table_witness import table_witness
from pcprobe.studies.six_conditions.readouts import read_series
from pcprobe.witness import Witness


def build(work: Work) -> dict[str, Any]:
    return {"readouts": read_series(pd.read_parquet(work.inputs["evaluation"]))}


def witness(settings: dict[str, Any]) -> Witness:
    return table_witness(build, settings)
