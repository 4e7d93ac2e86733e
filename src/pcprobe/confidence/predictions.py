"""A set of predictions with their confidence scores, and how to get one from a classifier's outputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from pcprobe.confidence.baselines import BASELINES, checked_matrix
from pcprobe.confidence.calibration import is_probability
from pcprobe.confidence.metrics import checked
from pcprobe.errors import InputError

SUM_TOLERANCE = 0.02  # Allows for probabilities that were rounded when saved.
BLOCK_CELLS = 2**16


@dataclass(frozen=True)
class Predictions:
    """Equally long vectors, with an entry per prediction."""

    correct: np.ndarray
    scores: Mapping[str, np.ndarray]
    # For the scores that state a probability of being correct: that probability.
    probabilities: Mapping[str, np.ndarray] = field(default_factory=dict)
    # For a two-class task, where meta-d′ is wanted: the true class, 0 or 1.
    stimulus: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Predictions":
        return Predictions(
            self.correct[rows],
            {name: values[rows] for name, values in self.scores.items()},
            {name: values[rows] for name, values in self.probabilities.items()},
            None if self.stimulus is None else self.stimulus[rows],
        )


def from_scores(
    correct: ArrayLike, scores: Mapping[str, ArrayLike], *, stimulus: ArrayLike | None = None
) -> Predictions:
    """Take ready-made scores. One that stays within 0 to 1 is also treated as a probability."""
    pairs = {name: checked(correct, values) for name, values in scores.items()}
    if not pairs:
        raise InputError("there are no confidence scores")
    arrays = {name: values for name, (_, values) in pairs.items()}
    return Predictions(
        np.asarray(correct, dtype=bool),
        arrays,
        {name: values for name, values in arrays.items() if is_probability(values)},
        None if stimulus is None else np.asarray(stimulus),
    )


def from_logits(logits: ArrayLike, labels: ArrayLike) -> Predictions:
    """Score (n, k) logits by every baseline. `labels` are class indices; the first argmax is predicted."""
    logits = checked_matrix(logits)
    correct = _correct(logits, labels)
    # Blocks that fit in the cache keep the temporaries small and the time linear.
    blocks = np.array_split(logits, min(len(logits), 1 + logits.size // BLOCK_CELLS))
    scores = {name: np.concatenate([score(block) for block in blocks]) for name, score in BASELINES.items()}
    return Predictions(correct, scores, {"max_probability": 1 / (1 + np.exp(-scores["max_probability"]))})


def from_probabilities(probabilities: ArrayLike, labels: ArrayLike) -> Predictions:
    """Like `from_logits`, with the baselines that probabilities determine. Rows are not renormalised."""
    probabilities = checked_matrix(probabilities, "probabilities")
    if problem := why_not_probabilities(probabilities):
        raise InputError(f"these are not probabilities: {problem}")
    ordered = np.sort(probabilities, axis=1)
    ordered.clip(0, 1, out=ordered)
    top, second = ordered[:, -1].copy(), ordered[:, -2]
    logs = np.log(np.maximum(ordered, np.finfo(float).smallest_subnormal))
    # 0.6 − 0.4 must tie with 0.5 − 0.3. Close to 1, the last digits are all that tells predictions apart.
    margin = top - second
    scores = {
        "max_probability": top,
        "probability_margin": np.where(margin < 0.999, margin.round(12), margin),
        "logit_margin": (logs[:, -1] - logs[:, -2]).round(12),
        "entropy": np.einsum("nk,nk->n", ordered, logs),
    }
    return Predictions(_correct(probabilities, labels), scores, {"max_probability": top})


def why_not_probabilities(values: np.ndarray) -> str | None:
    if not is_probability(values):
        return f"they range from {values.min():.7g} to {values.max():.7g}"
    totals = values.sum(axis=1)
    off = np.abs(totals - 1) > SUM_TOLERANCE + 1e-9
    return f"prediction {off.argmax() + 1}'s sum to {totals[off.argmax()]:.4g}" if off.any() else None


def _correct(outputs: np.ndarray, labels: ArrayLike) -> np.ndarray:
    labels, (n, k) = np.asarray(labels), outputs.shape
    if labels.shape == (n, 1):
        labels = labels[:, 0]
    if labels.shape != (n,):
        raise InputError(f"there are {n:,} predictions, but the labels have shape {labels.shape}")
    if labels.dtype.kind not in "biufO":
        raise InputError(f"labels must be numbers, the class indices, but the first is {labels.item(0)!r}")
    valid = np.isin(labels, np.arange(k))
    if not valid.all():
        raise InputError(
            f"labels must be class indices from 0 to {k - 1}, "
            f"but the one at index {valid.argmin()} is {labels.item(valid.argmin())!r}"
        )
    return outputs.argmax(axis=1) == labels
