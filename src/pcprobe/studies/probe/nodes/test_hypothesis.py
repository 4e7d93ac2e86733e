"""Decide one hypothesis, with its gates."""

from typing import Any

import pandas as pd

from pcprobe.analysis.hypotheses import decide
from pcprobe.analysis.settings import Analysis
from pcprobe.pipeline.job import Work


def build(work: Work) -> dict[str, Any]:
    analysis, summary = Analysis(**work.settings["analysis"]), pd.read_parquet(work.inputs["summary"])
    return {"report": decide(summary, analysis)[work.settings["hypothesis"]]}
