"""The verdict on each of the predecessor paper's predictions and premises."""

from typing import Any

from pcprobe.artefacts.job import Work
from pcprobe.nodes._tables import input_tables
from pcprobe.predecessor.predictions import predictions, premises


def build(work: Work) -> dict[str, Any]:
    tables, rules = input_tables(work), work.settings["rules"]
    claims = predictions(tables["readings"], rules) + premises(tables, rules)
    return {"verdicts": work.settings | {"claims": claims}}
