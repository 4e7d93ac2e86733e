"""The verdict on each of the predecessor paper's predictions and premises."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.studies.six_conditions.predictions import predictions, premises


def build(work: Work) -> dict[str, Any]:
    tables, rules = work.tables(), work.settings["rules"]
    claims = predictions(tables["readings"], rules) + premises(tables, rules)
    return {"verdicts": work.settings | {"claims": claims}}
