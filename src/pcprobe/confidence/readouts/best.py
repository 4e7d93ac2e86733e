"""The strongest cheap baseline: whichever score of the logits does best on other images."""

from typing import TYPE_CHECKING

import numpy as np

from pcprobe.confidence.metrics import Undefined, auroc2
from pcprobe.confidence.readouts import logits
from pcprobe.confidence.readouts.base import Outputs, Readout, Seeds, Unavailable, largest_logit

if TYPE_CHECKING:
    import pandas as pd

CANDIDATES = (
    *("max_probability", "probability_margin", "logit_margin", "entropy", "max_logit", "pnorm_logit"),
    *("fitted_temperature", "log_sum_exp"),
)
"""Registered plans rely on this list, so it never grows. A tie goes to the first."""
_BY_NAME = {readout.name: readout for readout in logits.READOUTS}


def _areas(table: "pd.DataFrame") -> list[float]:
    """Each candidate's AUROC₂, with nothing fitted on any image outside the table."""
    outputs, correct = Outputs(table, registered=len(table)), table["softmax_correct"].to_numpy()
    predicted = largest_logit(outputs)
    return [auroc2(correct, _BY_NAME[name].confidence(outputs, predicted)) for name in CANDIDATES]


def strongest(outputs: Outputs, images: str) -> str:
    """The candidate with the highest mean AUROC₂ on this image set, over the condition's seeds.

    One run has too few errors for the choice: it would often pick a worse score than the largest probability.
    """
    seeds, rows = outputs.seeds or Seeds([outputs.table]), outputs.image_sets[images]
    if not outputs.has("logit"):
        raise Unavailable("a run has no logits")
    if rows.start == rows.stop:
        raise Unavailable("every image is registered, so none is left to choose a baseline on")
    if outputs.temperature != 1:
        raise Unavailable("a baseline that is chosen over seeds has no one temperature")
    key = ("strongest", rows.start, rows.stop)
    if key not in seeds.shared:
        parts = [table[rows] for table in seeds.tables]
        areas = [_areas(part) for part in parts if part["softmax_correct"].nunique() == 2]
        if not areas:
            raise Undefined(f"no run is both right and wrong on the {images} images, so no baseline is best")
        seeds.shared[key] = CANDIDATES[np.mean(areas, axis=0).argmax()]
    return seeds.shared[key]


def _confidence(outputs: Outputs, predicted: np.ndarray) -> np.ndarray:
    """The registered and the other images each get the other's choice, as ranks, which share a scale."""
    ranks = np.empty(len(predicted))
    for scored, chosen_on in (("registered", "other"), ("other", "registered")):
        rows = outputs.image_sets[scored]
        values = _BY_NAME[strongest(outputs, chosen_on)].confidence(outputs, predicted)[rows]
        ranks[rows] = np.sort(values).searchsorted(values) / len(values)
    return ranks


READOUTS = [
    Readout(
        "best_baseline",
        "strongest cheap baseline",
        "Of eight scores of the logits, the one with the best mean AUROC₂ over seeds on unscored images.",
        _confidence,
    )
]
