"""Decide a plan's hypotheses from a summary table, which has a row per condition and seed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pcprobe.analysis.settings import (
    Analysis,
    Baseline,
    Claim,
    Contrast,
    Hypothesis,
    claim_name,
    ratio_threshold,
)
from pcprobe.analysis.statistics import describe, equivalence_test, holm, mean_test
from pcprobe.analysis.wording import question, rule
from pcprobe.confidence.metrics import Undefined
from pcprobe.errors import InputError

Result = dict[str, Any]
EMPTY_TEST = dict.fromkeys(("mean", "sd", "ci95", "t", "test", "p", "p_adjusted", "effect_size", "holds"))


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _column(summary: pd.DataFrame, condition: str, measure: str) -> pd.Series:
    rows = summary[summary["condition"] == condition]
    if rows.empty or measure not in rows:
        raise Undefined(f"the table has no {measure} for {condition}")
    return rows.set_index("seed")[measure].sort_index().astype(float)


def sides(contrast: Contrast, suffix: str = "") -> list[list[tuple[str, str]]]:
    """For the condition and then any reference: its (column, condition), and any that is subtracted.

    `suffix` picks a variant of one of the paper's measures, such as `_as_written`.
    """
    return [
        [(score.column, where) for score, where in contrast.terms(name)]
        or [(contrast.measure + suffix, name)]
        for name in (contrast.condition, contrast.reference)
        if name
    ]


def quantity(contrast: Contrast, suffix: str = "") -> str:
    """The number that each seed gives, as a formula in the summary's columns."""
    parts = [" − ".join(f"{column}({name})" for column, name in side) for side in sides(contrast, suffix)]
    if contrast.reference and len(contrast.scores) > 1:
        parts = [f"({part})" for part in parts]
    return (" / " if ratio_threshold(contrast) else " − ").join(parts)


def contrasted(contrast: Contrast, terms: Sequence[Sequence[Any]]) -> Any:
    """That number, from the values of the terms in `sides`."""
    ours, *reference = (side[0] - side[1] if len(side) > 1 else side[0] for side in terms)
    if not reference:
        return ours
    with np.errstate(divide="ignore", invalid="ignore"):
        return ours / reference[0] if ratio_threshold(contrast) else ours - reference[0]


def per_seed(summary: pd.DataFrame, contrast: Contrast, suffix: str = "") -> pd.Series:
    terms = [[_column(summary, name, column) for column, name in side] for side in sides(contrast, suffix)]
    ours, theirs = terms[0][0].index, terms[-1][-1].index
    for seed in ours.symmetric_difference(theirs):
        has, lacks = contrast.conditions if seed in ours else reversed(contrast.conditions)
        raise InputError(f"seed {seed} is in {has} but not in {lacks}, so they cannot be paired")
    return contrasted(contrast, terms)


def _threshold(values: pd.Series, direction: str, threshold: float) -> tuple[bool, Result]:
    rounded = values.round(12)
    passed = rounded > threshold if direction == "greater" else rounded < threshold
    details = {"test": "threshold", "threshold": threshold, "min": values.min(), "max": values.max()}
    return bool(passed.all()), describe(values.to_numpy()) | details | {"seeds_passing": int(passed.sum())}


def apply_rule(values: pd.Series, contrast: Contrast, analysis: Analysis) -> Result:
    """Whether the claim `holds` of these values, a finite one per seed, before any correction."""
    if threshold := ratio_threshold(contrast):
        holds, details = _threshold(values, contrast.direction, threshold)
        return EMPTY_TEST | details | {"holds": holds}
    try:
        if contrast.margin:
            test = equivalence_test(values, contrast.margin, analysis.normality, contrast.null)
        else:
            test = mean_test(values, contrast.direction, analysis.normality, contrast.null)
    except Undefined as reason:
        return EMPTY_TEST | describe(values.to_numpy()) | {"reason": str(reason)}
    test["effect_size_name"] = "d_z" if contrast.reference or len(contrast.scores) > 1 else "d"
    return test | {"p_adjusted": test["p"], "holds": test["p"] < analysis.significance}


def _why_undefined(summary: pd.DataFrame, contrast: Contrast, suffix: str) -> str:
    terms = [term for side in sides(contrast, suffix) for term in side]
    lacking = [(column, name) for column, name in terms if _column(summary, name, column).isna().any()]
    if not lacking:
        return "the reference is zero"
    column, name = lacking[0]
    if column == "movement":
        return "movement was not measured"
    # A run that has a probe has its accuracy.
    if column.startswith(("delta", "probe")) and _column(summary, name, "probe_accuracy").isna().any():
        return "a run without energies has no probe"
    if contrast.readout:
        return f"{name} has no {column}: a run lacks what the readout needs, or has too few errors to rank"
    return "AUROC₂ needs both correct predictions and errors"


def require_finite(values: pd.Series, summary: pd.DataFrame, contrast: Contrast, suffix: str = "") -> None:
    if missing := values.index[~np.isfinite(values)].tolist():
        why = _why_undefined(summary, contrast, suffix)
        raise Undefined(f"{quantity(contrast, suffix)} is undefined for seeds {missing}: {why}")


def _tested(summary: pd.DataFrame, contrast: Contrast, analysis: Analysis, suffix: str = "") -> Result:
    result: Result = {"verdict": "undefined", "quantity": quantity(contrast, suffix)}
    result |= contrast.model_dump(include=set(Contrast.model_fields))
    result |= {"measure": contrast.measure + suffix, "null_value": contrast.null}
    result |= {"ratio": bool(ratio_threshold(contrast)), "n": 0, "per_seed": {}, **EMPTY_TEST}
    try:
        values = per_seed(summary, contrast, suffix)
        result |= {"n": len(values), "per_seed": {str(seed): _number(v) for seed, v in values.items()}}
        require_finite(values, summary, contrast, suffix)
    except Undefined as reason:
        return result | {"reason": str(reason)}
    return result | apply_rule(values, contrast, analysis)


def _correct_together(results: Sequence[Result], significance: float) -> None:
    for result, adjusted in zip(results, holm([each["p"] for each in results]), strict=True):
        if result["p"] is not None:
            result |= {"p_adjusted": adjusted, "holds": adjusted < significance}


def _with_verdict(result: Result, claim: Claim) -> Result:
    if result["holds"] is None:
        return result
    if claim.exploratory:
        return result | {"verdict": "exploratory"}
    return result | {"verdict": "confirmed" if result["holds"] else "not_confirmed"}


def _results(summary: pd.DataFrame, analysis: Analysis) -> dict[str, Result]:
    """Each claim's result by its name, under both definitions of softmax confidence where that matters."""
    as_run = {claim.name: _tested(summary, claim.contrast, analysis) for claim in analysis.claims}
    as_written = {
        claim.name: _tested(summary, claim.contrast, analysis, "_as_written")
        for claim in analysis.claims
        if claim.contrast.measure in ("delta", "softmax_auroc2")
    }
    family = [claim.name for claim in analysis.corrected]
    _correct_together([as_run[name] for name in family], analysis.significance)
    _correct_together([as_written.get(name, dict(as_run[name])) for name in family], analysis.significance)
    results = {}
    for claim in analysis.claims:
        result = {"question": question(claim.contrast), "rule": rule(claim, analysis)}
        results[claim.name] = result | _with_verdict(as_run[claim.name], claim)
        if claim.name in as_written:
            results[claim.name]["as_written"] = _with_verdict(as_written[claim.name], claim)
    return results


def _baseline_gate(summary: pd.DataFrame, hypothesis: Hypothesis, limits: Baseline) -> Result:
    def mean(condition: str | None, measure: str) -> float:
        value = _column(summary, condition or "", measure).mean(skipna=False)
        if not np.isfinite(value):
            raise Undefined(f"{measure} is undefined for a run of {condition}")
        return float(value)

    ours, theirs = hypothesis.condition, hypothesis.reference
    try:
        lead = mean(ours, "probe_accuracy") - mean(ours, "softmax_accuracy")
        lag = mean(theirs, "softmax_auroc2") - mean(ours, "softmax_auroc2")
        across = mean(ours, "probe_auroc2") - mean(theirs, "softmax_auroc2")
        gaps = {
            name: mean(name, "softmax_accuracy") - mean(theirs, "softmax_accuracy")
            for name in sorted(set(summary["condition"]) - {theirs})
        }
    except Undefined as reason:
        return {"passed": None, "consequence": f"The softmax baseline could not be checked: {reason}."}
    passed = round(lead, 12) <= limits.probe_accuracy_lead and round(lag, 12) <= limits.softmax_auroc2_lag
    return {
        "passed": passed,
        "consequence": None if passed else f"The softmax baseline of {ours} is non-diagnostic.",
        "probe_accuracy_lead": lead,
        "softmax_auroc2_lag": lag,
        "probe_minus_reference_softmax": None if passed else across,
        "softmax_accuracy_gaps": gaps,
        "flagged_conditions": [
            name for name, gap in gaps.items() if round(abs(gap), 12) > limits.accuracy_flag
        ],
    }


def decide(summary: pd.DataFrame, analysis: Analysis) -> dict[str, Result]:
    """A verdict per hypothesis, in the plan's order. Gates qualify a verdict and never change it."""
    results = _results(summary, analysis)
    reports: dict[str, Result] = {}
    for name in analysis.order:
        hypothesis = analysis.hypotheses[name]
        gates = {}
        for gate, consequence in hypothesis.gates.items():
            verdict = reports[gate]["verdict"]
            passed = None if verdict == "undefined" else verdict == "confirmed"
            gates[gate] = {
                "passed": passed,
                "verdict": verdict,
                "consequence": None if passed else consequence,
            }
        if hypothesis.baseline:
            gates["baseline"] = _baseline_gate(summary, hypothesis, hypothesis.baseline)
        report = {"hypothesis": name, "role": hypothesis.role, **results[claim_name(name)], "gates": gates}
        if hypothesis.supplementary:
            report["supplementary"] = results[claim_name(name, supplementary=True)]
        reports[name] = report | {"exploratory": hypothesis.exploratory}
    return reports


def verdict_line(report: Result) -> str:
    keys = ["n", "mean", "p"]
    if report.get("p_adjusted", report["p"]) != report["p"]:
        keys.append("p_adjusted")
    numbers = ", ".join(f"{key} {report[key]:.4g}" for key in keys if report[key] is not None)
    return f"{report['verdict']} ({report.get('reason') or numbers})"
