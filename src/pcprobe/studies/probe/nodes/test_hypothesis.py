"""Decide one hypothesis, with its gates."""

from typing import Any

from pcprobe.analysis.hypotheses import decide
from pcprobe.analysis.settings import Analysis
from pcprobe.pipeline.job import Work


def build(work: Work) -> dict[str, Any]:
    analysis, summary = Analysis(**work.settings["analysis"]), work.table("summary")
    return {"report": decide(summary, analysis)[work.settings["hypothesis"]]}
