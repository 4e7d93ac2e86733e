"""Reduce an evaluation to each readout's confidence and correctness."""

from typing import Any

import pandas as pd

from pcprobe.analysis.readouts import read_out
from pcprobe.pipeline.job import Work
from pcprobe.studies.networks.table_witness import table_witness
from pcprobe.witness import Witness


def build(work: Work) -> dict[str, Any]:
    return {"readouts": read_out(pd.read_parquet(work.inputs["evaluation"]))}


def witness(settings: dict[str, Any]) -> Witness:
    return table_witness(build, settings)
