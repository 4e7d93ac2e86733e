"""Decide one hypothesis, with its gates."""

from typing import Any

import pandas as pd

from pcprobe.analysis.hypotheses import decide
from pcprobe.analysis.settings import Analysis
from pcprobe.pipeline.job import Work
from pcprobe.pipeline.review import REVIEW_KEYS


def build(work: Work) -> dict[str, Any]:
    analysis, summary = Analysis(**work.settings["analysis"]), pd.read_parquet(work.inputs["summary"])
    name = work.settings["hypothesis"]
    report = decide(summary, analysis, {"study": None, "deviations": []})[name]
    # Whether it is confirmatory is for the review to say.
    verdict = {key: value for key, value in report.items() if key not in REVIEW_KEYS}
    return {"report": verdict | {"exploratory": analysis.hypotheses[name].exploratory}}
