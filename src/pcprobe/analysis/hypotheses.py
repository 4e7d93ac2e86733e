"""Decide a plan's hypotheses from a summary table, which has a row per condition and seed."""

from typing import Any

import numpy as np
import pandas as pd

from pcprobe.analysis.settings import Analysis, Baseline, Contrast, Hypothesis
from pcprobe.analysis.statistics import describe, mean_test
from pcprobe.analysis.wording import question, rule
from pcprobe.confidence.metrics import Undefined
from pcprobe.errors import InputError

Result = dict[str, Any]
EMPTY_TEST = dict.fromkeys(("mean", "sd", "ci95", "t", "test", "p", "effect_size", "holds"))


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _column(summary: pd.DataFrame, condition: str, measure: str) -> pd.Series:
    rows = summary[summary["condition"] == condition]
    if rows.empty or measure not in rows:
        raise Undefined(f"the table has no {measure} for {condition}")
    return rows.set_index("seed")[measure].sort_index().astype(float)


def per_seed(summary: pd.DataFrame, contrast: Contrast, measure: str, ratio: bool = False) -> pd.Series:
    values = _column(summary, contrast.condition, measure)
    if not contrast.reference:
        return values
    reference = _column(summary, contrast.reference, measure)
    for seed in values.index.symmetric_difference(reference.index):
        has, lacks = contrast.conditions if seed in values.index else reversed(contrast.conditions)
        raise InputError(f"seed {seed} is in {has} but not in {lacks}, so they cannot be paired")
    return values / reference if ratio else values - reference


def _threshold(values: pd.Series, direction: str, threshold: float) -> tuple[bool, Result]:
    rounded = values.round(12)
    passed = rounded > threshold if direction == "greater" else rounded < threshold
    details = {"test": "threshold", "threshold": threshold, "min": values.min(), "max": values.max()}
    return bool(passed.all()), describe(values.to_numpy()) | details | {"seeds_passing": int(passed.sum())}


def _why_undefined(summary: pd.DataFrame, contrast: Contrast) -> str:
    """A run that has a probe has its accuracy, so a null there means that there is none."""
    rows = summary[summary["condition"].isin(contrast.conditions)]
    if rows[contrast.measure].notna().all():
        return "the reference is zero"
    if contrast.measure == "movement":
        return "movement was not measured"
    if "softmax" not in contrast.measure and rows.filter(["probe_accuracy"]).isna().any(axis=None):
        return "a run without energies has no probe"
    return "AUROC₂ needs both correct predictions and errors"


def decide_contrast(
    summary: pd.DataFrame, contrast: Contrast, analysis: Analysis, suffix: str = ""
) -> Result:
    """One contrast's verdict. `suffix` picks a variant of its measure, such as `_as_written`."""
    measure, threshold = contrast.measure + suffix, getattr(contrast, "ratio_threshold", None)
    quantity = (" / " if threshold else " − ").join(f"{measure}({name})" for name in contrast.conditions)
    result: Result = {"verdict": "undefined", "quantity": quantity, "direction": contrast.direction}
    result |= {"measure": measure, "condition": contrast.condition, "reference": contrast.reference}
    result |= {"ratio": bool(threshold), "n": 0, "per_seed": {}, **EMPTY_TEST}
    try:
        values = per_seed(summary, contrast, measure, ratio=bool(threshold))
        result |= {"n": len(values), "per_seed": {str(seed): _number(v) for seed, v in values.items()}}
        if missing := values.index[~np.isfinite(values)].tolist():
            raise Undefined(
                f"{quantity} is undefined for seeds {missing}: {_why_undefined(summary, contrast)}"
            )
        if threshold:
            holds, details = _threshold(values, contrast.direction, threshold)
        else:
            result |= describe(values.to_numpy())
            details = mean_test(values, contrast.direction, analysis.normality)
            holds = details["p"] < analysis.significance
            details["effect_size_name"] = "d_z" if contrast.reference else "d"
    except Undefined as reason:
        return result | {"reason": str(reason)}
    return result | details | {"holds": holds, "verdict": "confirmed" if holds else "not_confirmed"}


def _result(summary: pd.DataFrame, contrast: Contrast, analysis: Analysis, exploratory: bool) -> Result:
    """Under both definitions of softmax confidence, where that matters."""

    def decided(suffix: str) -> Result:
        result = decide_contrast(summary, contrast, analysis, suffix)
        if exploratory and result["verdict"] != "undefined":
            result["verdict"] = "exploratory"
        return result

    result = {"question": question(contrast), "rule": rule(contrast, analysis, exploratory)} | decided("")
    if contrast.measure in ("delta", "softmax_auroc2"):
        result["as_written"] = decided("_as_written")
    return result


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


def decide(summary: pd.DataFrame, analysis: Analysis, context: Result) -> dict[str, Result]:
    """A report per hypothesis, in the plan's order. Gates qualify a verdict and never change it.

    `context` is copied into each report, and has at least `study` and `deviations`.
    """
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
        report = {"study": context["study"], "notice": context.get("notice"), "hypothesis": name}
        report |= {
            "role": hypothesis.role,
            "confirmatory": not (context["deviations"] or hypothesis.exploratory),
        }
        report |= _result(summary, hypothesis, analysis, hypothesis.exploratory) | {"gates": gates}
        if hypothesis.supplementary:
            report["supplementary"] = _result(
                summary, hypothesis.supplementary, analysis, hypothesis.exploratory
            )
        reports[name] = report | context
    return reports


def verdict_line(report: Result) -> str:
    numbers = ", ".join(f"{key} {report[key]:.4g}" for key in ("n", "mean", "p") if report[key] is not None)
    return f"{report['verdict']} ({report.get('reason') or numbers})"
