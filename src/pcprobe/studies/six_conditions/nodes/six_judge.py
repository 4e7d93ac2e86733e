"""The verdict on each of the predecessor paper's predictions and premises."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.studies.six_conditions.predictions import predictions, premises


def build(work: Work) -> dict[str, Any]:
    tables = work.tables()
    claims = predictions(tables["readings"], work.settings)
    if "predictions" not in work.settings:
        claims += premises(tables, work.settings["rules"])
    return {"verdicts": work.settings | {"claims": claims}}
