"""Reduce an evaluation to each readout's confidence and correctness."""

from typing import Any

from pcprobe.analysis.readouts import read_out
from pcprobe.pipeline.job import Work
from pcprobe.studies.networks.table_witness import table_witness
from pcprobe.witness import Witness


def build(work: Work) -> dict[str, Any]:
    readouts = read_out(work.table("evaluation"))
    if scored := work.settings.get("scored_images"):
        readouts.loc[scored:, readouts.select_dtypes("floating").columns] = float("nan")
    return {"readouts": readouts}


def witness(settings: dict[str, Any]) -> Witness:
    return table_witness(build, settings)
