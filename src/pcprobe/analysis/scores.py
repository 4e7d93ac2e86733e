"""Any metric of any readout, in one run."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from pcprobe.analysis.combination import combined
from pcprobe.analysis.readings import reading_outputs
from pcprobe.analysis.readouts import answers
from pcprobe.analysis.settings import Score
from pcprobe.confidence import calibration, metrics
from pcprobe.confidence.likelihood import nll
from pcprobe.confidence.readouts import READOUTS
from pcprobe.confidence.readouts.base import Outputs, Unavailable
from pcprobe.confidence.readouts.best import strongest
from pcprobe.data.test_sets import CLEAN


class Metric(NamedTuple):
    title: str
    """With `{at}` where it has a level."""
    of: Callable[..., float]
    """Of (correct, confidence), and then the level if it has one. NLL's is of (logits, labels)."""
    better: str = "less"


METRICS = {
    "accuracy": Metric("accuracy", lambda correct, _: correct.mean(), better="greater"),
    "auroc2": Metric("AUROC₂", metrics.auroc2, better="greater"),
    "unfamiliar_auroc": Metric("AUROC for unfamiliar images", metrics.unfamiliar_auroc, better="greater"),
    "aurc": Metric("AURC", metrics.aurc),
    "augrc": Metric("AUGRC", metrics.augrc),
    "fpr_at_tpr": Metric("FPR at {at} TPR", metrics.fpr_at_tpr),
    "risk_at_coverage": Metric("risk at {at} coverage", metrics.risk_at_coverage),
    "coverage_at_risk": Metric("coverage at {at} risk", metrics.coverage_at_risk, better="greater"),
    "ece": Metric("ECE", calibration.ece),
    "brier": Metric("Brier score", calibration.brier),
    "nll": Metric("NLL", nll),
}


def scored_answers(outputs: Outputs, score: Score, rows: slice) -> tuple[np.ndarray, np.ndarray]:
    """Correctness and confidence on these images, of the readout or of its combination with a baseline."""
    correct, confidence = answers(outputs, score.readout, score.predictions)
    if not score.added_to:
        return correct[rows], confidence[rows]
    _, baseline = answers(outputs, score.added_to, "softmax")
    return correct[rows], combined(correct[rows], baseline[rows], confidence[rows])


def value(outputs: Outputs, score: Score, rows: slice) -> float:
    """Raises Undefined, with the reason, if the run does not determine it."""
    metric, readout = METRICS[score.metric], READOUTS[score.readout]
    if score.of_probabilities and readout.stated_logits:
        logits, labels = readout.stated_logits(outputs)[rows], outputs.labels()[rows]
        if score.metric == "nll":
            return metric.of(logits, labels)
        predicted = readout.predicted(outputs, score.predictions)[rows]
        return metric.of(predicted == labels, softmax(logits, axis=1)[np.arange(len(labels)), predicted])
    level = () if score.at is None else (score.at,)
    return metric.of(*scored_answers(outputs, score, rows), *level)


def score_columns(outputs: Outputs, scores: Sequence[Score]) -> dict[str, Any]:
    """The summary's columns for these scores, on the registered images. What is undefined is NaN."""
    row: dict[str, Any] = {}
    for score in dict.fromkeys(scores):
        try:
            row[score.column] = value(outputs, score, outputs.image_sets["registered"])
        except metrics.Undefined:
            row[score.column] = np.nan
    try:
        return row | {"best_baseline": strongest(outputs, "other")}
    except metrics.Undefined:
        return row | {"best_baseline": None}


def condition_scores(
    tables: Sequence[pd.DataFrame], scores: Sequence[Score], registered: int, evaluated: int | None
) -> list[dict[str, Any]]:
    """`score_columns` for each of a condition's runs, with each score on its own test set."""
    rows: list[dict[str, Any]] = [{} for _ in tables]
    for test_set in dict.fromkeys(score.test_set for score in scores):
        chosen = [score for score in scores if score.test_set == test_set]
        try:
            runs = reading_outputs(tables, registered, evaluated, test_set or CLEAN)
        except Unavailable:
            rows = [row | {score.column: np.nan for score in chosen} for row in rows]
            continue
        for row, outputs in zip(rows, runs, strict=True):
            columns = score_columns(outputs, chosen)
            if test_set:
                columns[f"best_baseline_on_{test_set}"] = columns.pop("best_baseline")
            row |= columns
    return rows
