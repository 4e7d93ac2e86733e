"""How far each layer moves on each registered image, under both clamps."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.studies.networks.table_witness import table_witness
from pcprobe.witness import Witness


def build(work: Work) -> dict[str, Any]:
    evaluation = work.table("evaluation").head(work.settings["images"])
    return {"movement": evaluation.filter(regex=r"^(image$|movement_)")}


def witness(settings: dict[str, Any]) -> Witness:
    return table_witness(build, settings)
