"""What each readout says of each image, and the scores of one run."""

from typing import Any

import numpy as np
import pandas as pd

from pcprobe.confidence.baselines import logit_margin, max_probability, probability_margin
from pcprobe.confidence.metrics import Undefined, auroc2


def by_class(table: pd.DataFrame, name: str) -> np.ndarray:
    """The columns `<name>_0`, `<name>_1`, … as (image, class), in float64."""
    return table.filter(regex=rf"^{name}_\d+$").to_numpy(np.float64)


def softmax_readout(evaluation: pd.DataFrame) -> pd.DataFrame:
    logits, labels = by_class(evaluation, "logit"), evaluation["label"].to_numpy()
    return evaluation.filter(regex=r"^(image|logit_\d+)$").assign(
        true_logit=logits[np.arange(len(labels)), labels].astype(np.float32),
        softmax_correct=logits.argmax(1) == labels,
    )


def read_out(evaluation: pd.DataFrame) -> pd.DataFrame:
    """All that the analyses need of an evaluation, without its labels or its energies by class."""
    logits, labels = by_class(evaluation, "logit"), evaluation["label"].to_numpy()
    rows, predicted, columns = np.arange(len(labels)), logits.argmax(1), {}
    for readout, source in (("probe", "energy"), ("unsettled", "unsettled_energy")):
        energies = by_class(evaluation, source)
        others = np.where(np.arange(logits.shape[1]) == predicted[:, None], np.inf, energies)
        columns[f"{readout}_correct"] = energies.argmin(1) == labels
        columns[f"{readout}_margin"] = logit_margin(-energies).astype(np.float32)
        columns[f"{readout}_margin_at_softmax"] = (others.min(1) - energies[rows, predicted]).astype(
            np.float32
        )
    for part in ("generative_energy", "discriminative_energy"):
        columns[part] = by_class(evaluation, part).mean(1).astype(np.float32)
    return softmax_readout(evaluation).assign(**columns)


def auroc2_or_nan(correct: Any, confidence: Any) -> float:
    """NaN is stored as null. Whatever averages over runs must refuse it, not skip it."""
    try:
        return auroc2(correct, confidence)
    except Undefined:
        return np.nan


def softmax_scores(logits: np.ndarray, correct: Any, probe_auroc2: float) -> dict[str, float]:
    """AUROC₂ and Δ with softmax confidence as run (the largest probability) and as written (the margin)."""
    as_run = auroc2_or_nan(correct, max_probability(logits))
    as_written = auroc2_or_nan(correct, probability_margin(logits))
    return {
        "softmax_auroc2": as_run,
        "probe_auroc2": probe_auroc2,
        "delta": probe_auroc2 - as_run,
        "softmax_auroc2_as_written": as_written,
        "delta_as_written": probe_auroc2 - as_written,
        "logit_norm": np.linalg.norm(logits, axis=1).mean(),
    }


def scores(readouts: pd.DataFrame) -> dict[str, Any]:
    logits = by_class(readouts, "logit")
    probe = auroc2_or_nan(readouts["probe_correct"], readouts["probe_margin"])
    means = readouts.drop(columns="image").astype(np.float64).mean()
    return {
        "images": len(readouts),
        "softmax_accuracy": means["softmax_correct"],
        "probe_accuracy": means["probe_correct"],
        **softmax_scores(logits, readouts["softmax_correct"], probe),
        "logit_margin": logit_margin(logits).mean(),
        "energy_margin": means["probe_margin"],
        "generative_energy": means["generative_energy"],
        "discriminative_energy": means["discriminative_energy"],
    }
