"""One run's measures in any variant, each as its estimate followed by its value in every resample."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from pcprobe.analysis.readouts import Unavailable, answers, logit_norms
from pcprobe.analysis.robustness_bootstrap import ranking, weighted_auroc2, weighted_mean
from pcprobe.analysis.robustness_variants import Variant
from pcprobe.confidence.readouts import READOUTS
from pcprobe.confidence.readouts.base import Outputs, by_class


class ResampledRun:
    """Nothing is computed until a hypothesis asks for it, or computed twice."""

    def __init__(
        self, outputs: Outputs, movement: pd.DataFrame, clamp: str | None, weights: np.ndarray
    ) -> None:
        self.outputs, self.clamp, self.weights = outputs, clamp, weights
        registered, images = outputs.registered, len(outputs.table)
        self.movement = movement.head(registered)
        self.sets = {"registered": slice(0, registered), "other": slice(registered, images)}
        self.sets["all"] = slice(0, images)
        self.auroc2 = cache(self._auroc2)

    def logit_norms(self) -> dict[str, float]:
        """The mean in each image set that has images."""
        norms = logit_norms(self.outputs)
        return {name: norms[part].mean() for name, part in self.sets.items() if len(norms[part])}

    def _in_sets(self, correct: np.ndarray, confidence: np.ndarray, *sets: str) -> dict[str, np.ndarray]:
        ranked, found = ranking(correct, confidence), {}
        for name in sets:
            inside = (ranked >= self.sets[name].start) & (ranked < self.sets[name].stop)
            found[name] = weighted_auroc2(ranked[inside], correct, self.weights)
        return found

    def _auroc2(self, readout: str, predictions: str) -> dict[str, np.ndarray]:
        return self._in_sets(*answers(self.outputs, readout, predictions), *self.sets)

    def fall(self, baseline: str, images: str, temperature: float) -> np.ndarray:
        """How far the baseline's AUROC₂ falls when the logits are divided by `temperature`."""
        before = after = self.auroc2(baseline, "own")[images]
        if not READOUTS[baseline].scale_free:
            rescaled = replace(self.outputs, temperature=temperature)
            after = self._in_sets(*answers(rescaled, baseline), images)[images]
        return before - after

    def measure(self, name: str, variant: Variant) -> np.ndarray:
        if name == "delta":
            return self.measure("probe_auroc2", variant) - self.measure("softmax_auroc2", variant)
        if name == "softmax_auroc2":
            return self.auroc2(variant.baseline, "own")[variant.images]
        if name == "probe_auroc2":
            return self.auroc2(variant.probe_readout, variant.predictions)[variant.images]
        if name == "movement":
            clamp = self.clamp if variant.clamp == "as_run" else variant.clamp
            layers = by_class(self.movement, f"movement_{clamp}")
            if not layers.size:
                raise Unavailable("a run's movement was not measured")
            return weighted_mean(layers, self.weights[: len(layers)]).max(axis=0)
        readout = variant.baseline if name == "softmax_accuracy" else variant.probe_readout
        correct, part = answers(self.outputs, readout)[0], self.sets[variant.images]
        return weighted_mean(correct[part], self.weights[part])
