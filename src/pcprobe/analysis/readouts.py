"""What each readout says of each image, and the scores of one run."""

from typing import Any

import numpy as np
import pandas as pd

from pcprobe.confidence.baselines import logit_margin
from pcprobe.confidence.metrics import Undefined, auroc2
from pcprobe.confidence.readouts import READOUTS
from pcprobe.confidence.readouts.base import Outputs, Unavailable, by_class, largest_logit, network_answer

ENERGY_PARTS = ("generative_energy", "discriminative_energy")


def read_out(evaluation: pd.DataFrame) -> pd.DataFrame:
    """What the analyses need of an evaluation. It keeps the logits, but no labels or energies by class."""
    evaluation = evaluation.dropna(axis="columns", how="all")  # Generative PC's logits are empty.
    outputs, labels = Outputs(evaluation), evaluation["label"].to_numpy()
    columns, softmax = {}, largest_logit(outputs) if outputs.has("logit") else None
    if softmax is not None:
        true_logit = outputs["logit"][np.arange(len(labels)), labels]
        columns["true_logit"] = np.where(labels < 0, np.nan, true_logit).astype(np.float32)
        columns["softmax_correct"] = softmax == labels
    for name, readout in READOUTS.items():
        if not readout.from_logits and all(map(outputs.has, readout.needs)):
            own = readout.predict(outputs)
            if readout.predict is network_answer:  # Its answers are stored already.
                columns[f"{name}_{readout.stored_as}"] = readout.confidence(outputs, own)
                continue
            columns[f"{name}_correct"] = own == labels
            columns[f"{name}_{readout.stored_as}"] = readout.confidence(outputs, own)
            if softmax is not None:
                columns[f"{name}_{readout.stored_as}_at_softmax"] = readout.confidence(outputs, softmax)
    for part in filter(outputs.has, ENERGY_PARTS):
        columns[part] = outputs[part].mean(axis=1).astype(np.float32)
    if (labels < 0).any():
        columns["unfamiliar"] = labels < 0
    return evaluation.filter(regex=r"^(image|logit_\d+)$").assign(**columns)


def answers(outputs: Outputs, name: str, predictions: str = "own") -> tuple[np.ndarray, np.ndarray]:
    """Whether each prediction is correct, and the readout's confidence in it, from a table of `read_out`.

    The `predictions` are the readout's `own`, or those of `softmax`.
    """
    readout, table = READOUTS[name], outputs.table
    if (readout.from_logits or predictions == "softmax") and not outputs.has("logit"):
        raise Unavailable("a run has no logits")
    if readout.from_logits:
        correct = table["softmax_correct"].to_numpy(bool)
        predicted = readout.predicted(outputs, predictions)
        if not readout.predicts_as_softmax and "unfamiliar" not in table:
            correct = predicted == outputs.labels()
        return correct, readout.confidence(outputs, predicted)
    column = f"{name}_{readout.stored_as}"
    if column not in table:
        raise Unavailable(f"a run lacks what the {readout.title} needs")
    if readout.predict is network_answer:
        correct = table["softmax_correct" if outputs.has("logit") else "probe_correct"].to_numpy(bool)
        return correct, table[column].to_numpy()
    if predictions == "own":
        return table[f"{name}_correct"].to_numpy(bool), table[column].to_numpy()
    return table["softmax_correct"].to_numpy(bool), table[f"{column}_at_softmax"].to_numpy()


def auroc2_or_nan(correct: Any, confidence: Any) -> float:
    """NaN is stored as null. Whatever averages over runs must refuse it, not skip it."""
    try:
        return auroc2(correct, confidence)
    except Undefined:
        return np.nan


def probe_against_softmax(outputs: Outputs, softmax: str = "max_probability") -> dict[str, Any]:
    """Accuracy, AUROC₂ and Δ, with softmax's confidence as the papers ran it and as they describe it."""
    as_run = as_written = np.nan
    if outputs.has("logit"):
        as_run = auroc2_or_nan(*answers(outputs, softmax))
        as_written = auroc2_or_nan(*answers(outputs, "probability_margin"))
    probe = auroc2_or_nan(*answers(outputs, "probe")) if "probe_margin" in outputs.table else np.nan
    return {
        "images": len(outputs.table),
        "softmax_accuracy": _mean(outputs.table, "softmax_correct"),
        "probe_accuracy": _mean(outputs.table, "probe_correct"),
        "softmax_auroc2": as_run,
        "probe_auroc2": probe,
        "delta": probe - as_run,
        "softmax_auroc2_as_written": as_written,
        "delta_as_written": probe - as_written,
    }


def _mean(table: pd.DataFrame, column: str) -> float:
    return table[column].to_numpy(np.float64).mean() if column in table else np.nan


def logit_norms(outputs: Outputs) -> np.ndarray:
    return np.linalg.norm(outputs["logit"], axis=1)


def scores(readouts: pd.DataFrame) -> dict[str, Any]:
    outputs = Outputs(readouts)
    has_logits = outputs.has("logit")
    return probe_against_softmax(outputs) | {
        "logit_norm": logit_norms(outputs).mean() if has_logits else np.nan,
        "logit_margin": logit_margin(by_class(readouts, "logit")).mean() if has_logits else np.nan,
        "energy_margin": _mean(readouts, "probe_margin"),
        **{part: _mean(readouts, part) for part in ENERGY_PARTS},
    }
