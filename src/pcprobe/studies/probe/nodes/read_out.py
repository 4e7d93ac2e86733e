"""Reduce an evaluation to each readout's confidence and correctness."""

from typing import Any

import pandas as pd

from pcprobe.analysis.readouts import read_out
from pcprobe.pipeline.job import Work
from pcprobe.studies.networks.table_witness import table_witness
from pcprobe.witness import Witness


def build(work: Work) -> dict[str, Any]:
    evaluation = work.table("evaluation")
    if "reading" in evaluation and evaluation["reading"].nunique() > 1:
        readings = evaluation.groupby("reading", sort=False)
        readouts = pd.concat([read_out(rows).assign(reading=name) for name, rows in readings])
    else:
        readouts = read_out(evaluation)
    if scored := work.settings.get("scored_images"):
        readouts.loc[readouts["image"] >= scored, readouts.select_dtypes("floating").columns] = float("nan")
    return {"readouts": readouts}


def witness(settings: dict[str, Any]) -> Witness:
    return table_witness(build, settings)
