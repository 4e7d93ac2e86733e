"""One run's scores, each as its estimate followed by its value in every resample."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from pcprobe.analysis.readouts import answers, logit_norms
from pcprobe.analysis.robustness_bootstrap import ranking, weighted_auroc2, weighted_mean
from pcprobe.analysis.scores import scored_answers, value
from pcprobe.analysis.settings import Score
from pcprobe.confidence.readouts import READOUTS
from pcprobe.confidence.readouts.base import Outputs, Unavailable, by_class

RESAMPLED = ("accuracy", "auroc2", "unfamiliar_auroc", "movement")
"""Any other metric has the same value in every resample of the images, so it gets no such interval."""


class ResampledRun:
    """Nothing is computed until a hypothesis asks for it, or computed twice."""

    def __init__(
        self, outputs: Outputs, movement: pd.DataFrame, clamp: str | None, weights: np.ndarray
    ) -> None:
        self.outputs, self.clamp, self.weights = outputs, clamp, weights
        self.sets, self.moved = outputs.image_sets, movement.head(outputs.registered)
        self._score, self._auroc2 = cache(self._resampled), cache(self._auroc2_in_every_set)

    def _at(self, temperature: float) -> Outputs:
        """Always a copy, so that the float64 logits that it keeps are soon freed."""
        return replace(self.outputs, temperature=temperature)

    def logit_norms(self) -> dict[str, float]:
        """The mean in each image set that has images."""
        norms = logit_norms(self._at(1))
        return {name: norms[part].mean() for name, part in self.sets.items() if len(norms[part])}

    def _auroc2_in_every_set(self, readout: str, predictions: str) -> dict[str, np.ndarray]:
        correct, confidence = answers(self._at(1), readout, predictions)
        ranked, found = ranking(correct, confidence), {}
        for name, rows in self.sets.items():
            inside = (ranked >= rows.start) & (ranked < rows.stop)
            found[name] = weighted_auroc2(ranked[inside], correct, self.weights)
        return found

    def _resampled(self, score: Score, images: str, temperature: float) -> np.ndarray:
        outputs, rows = self._at(temperature), self.sets[images]
        if score.metric not in RESAMPLED:
            return np.full(self.weights.shape[1], value(outputs, score, rows))
        if score.metric != "accuracy" and not score.added_to and temperature == 1:
            return self._auroc2(score.readout, score.predictions)[images]
        correct, confidence = scored_answers(outputs, score, rows)
        if score.metric == "accuracy":
            return weighted_mean(correct, self.weights[rows])
        return weighted_auroc2(ranking(correct, confidence), correct, self.weights[rows])

    def score(self, score: Score, images: str, temperature: float = 1) -> np.ndarray:
        """With the logits divided by `temperature`."""
        readout = READOUTS[score.readout]
        if readout.predicts_as_softmax and not score.added_to:
            score = score._replace(predictions="own")
        return self._score(score, images, 1 if readout.scale_free else temperature)

    def movement(self, clamp: str) -> np.ndarray:
        layers = by_class(self.moved, f"movement_{self.clamp if clamp == 'as_run' else clamp}")
        if not layers.size:
            raise Unavailable("a run's movement was not measured")
        return weighted_mean(layers, self.weights[: len(layers)]).max(axis=0)
