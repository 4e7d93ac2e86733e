"""How many seeds each check of the paper's predictions needs, from an earlier study of this kind."""

from pathlib import Path
from typing import Any

import pandas as pd

from pcprobe.analysis.power import Truth, advice
from pcprobe.analysis.settings import Analysis, Claim, Contrast
from pcprobe.errors import InputError
from pcprobe.studies.six_conditions.predictions import Check, prediction_checks
from pcprobe.studies.six_conditions.study import Study

INTERVAL_RULE = Analysis(significance=0.025, normality=0, order=(), hypotheses={})
"""A 95% t interval clears a bound exactly when a one-sided t-test passes at this level."""


def _as_claim(topic: str, check: Check) -> Claim:
    """The test that passes when the check is supported."""
    assert check.below is not None
    claimed: dict[str, Any] = {"direction": "less", "null_value": check.below}
    if check.above is not None:
        margin = (check.below - check.above) / 2
        claimed = {"direction": "equivalent", "null_value": check.above + margin, "margin": margin}
    contrast = Contrast(measure="delta", condition=check.condition, **claimed)
    return Claim(topic, contrast, supplementary=False, exploratory=False)


def advice_on_checks(study: Study, pilot: Path, target: float) -> dict[str, dict[str, Any]]:
    """`pilot` is a bundle, or a study's folder in reports/."""
    if not (path := pilot / "tables/readings.parquet").is_file():
        raise InputError(f"{pilot} has no tables/readings.parquet: give a bundle, or a folder in reports/")
    found = {}
    for topic, checks in prediction_checks(pd.read_parquet(path), study.judging).items():
        for number, check in enumerate(checks, 1):
            values = check.values.dropna()
            result: dict[str, Any] = {"seeds": None, "reason": "the pilot has it for fewer than two seeds"}
            if len(values) > 1:
                truth = Truth(float(values.mean()), float(values.std()), len(values))
                planned = len(study.seeds_of(check.condition))
                result = advice(_as_claim(topic, check), INTERVAL_RULE, truth, target, planned)
            found[f"{topic.lower()}.{number}"] = {"claim": topic, "question": check.what} | result
    return found
