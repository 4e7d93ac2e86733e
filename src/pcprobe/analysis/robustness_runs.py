"""One run's measures in any variant, each as its estimate followed by its value in every resample."""

from functools import cache

import numpy as np
import pandas as pd

from pcprobe.analysis.readouts import by_class
from pcprobe.analysis.robustness_bootstrap import ranking, weighted_auroc2, weighted_mean
from pcprobe.analysis.robustness_variants import SCALE_FREE, Variant
from pcprobe.confidence.baselines import BASELINES, fit_temperature, max_probability

PROBE_COLUMNS = {"settled": "probe", "unsettled": "unsettled"}


def image_sets(images: int, registered: int) -> dict[str, slice]:
    return {"registered": slice(0, registered), "other": slice(registered, images), "all": slice(0, images)}


def held_out_temperatures(logits: np.ndarray, true_logit: np.ndarray, registered: int) -> np.ndarray:
    """Each image's temperature, fitted on the fold that the image is not in.

    The folds are the registered and the other images, or the even and the odd if the others are fewer.
    """
    index, temperatures = np.arange(len(logits)), np.ones(len(logits))
    first = index < registered if len(logits) >= 2 * registered else index % 2 == 0
    for fold in (first, ~first):
        if not fold.all():
            temperatures[fold] = fit_temperature(logits[~fold], true_logit[~fold])
    return temperatures


class ResampledRun:
    """Nothing is computed until a hypothesis asks for it, or computed twice."""

    def __init__(
        self, readouts: pd.DataFrame, movement: pd.DataFrame, clamp: str, weights: np.ndarray, registered: int
    ) -> None:
        self.readouts, self.movement, self.clamp = readouts, movement, clamp
        self.weights, self.registered = weights, registered
        self.sets = image_sets(len(readouts), registered)
        self.softmax = cache(self._softmax)
        self.probe = cache(self._probe)

    def logits(self) -> np.ndarray:
        return by_class(self.readouts, "logit")

    def logit_norms(self) -> dict[str, float]:
        """The mean in each image set that has images."""
        norms = np.linalg.norm(self.logits(), axis=1)
        return {name: norms[part].mean() for name, part in self.sets.items() if len(norms[part])}

    def _auroc2(self, readout: str, confidence: np.ndarray, *sets: str) -> dict[str, np.ndarray]:
        correct = self.readouts[f"{readout}_correct"].to_numpy(bool, copy=True)
        ranked, found = ranking(correct, confidence), {}
        for name in sets or self.sets:
            inside = (ranked >= self.sets[name].start) & (ranked < self.sets[name].stop)
            found[name] = weighted_auroc2(ranked[inside], correct, self.weights)
        return found

    def _softmax(self, baseline: str) -> dict[str, np.ndarray]:
        logits = self.logits()
        if baseline in BASELINES:
            return self._auroc2("softmax", BASELINES[baseline](logits))
        fitted = held_out_temperatures(logits, self.readouts["true_logit"].to_numpy(), self.registered)
        return self._auroc2("softmax", max_probability(logits / fitted[:, None]))

    def _probe(self, probe: str, predictions: str) -> dict[str, np.ndarray]:
        readout = PROBE_COLUMNS[probe]
        if predictions == "own":
            return self._auroc2(readout, self.readouts[f"{readout}_margin"].to_numpy())
        return self._auroc2("softmax", self.readouts[f"{readout}_margin_at_softmax"].to_numpy())

    def rescaled(self, baseline: str, images: str, temperature: float) -> np.ndarray:
        """Softmax AUROC₂ with the logits divided by `temperature`."""
        if baseline in SCALE_FREE:
            return self.softmax(baseline)[images]
        return self._auroc2("softmax", BASELINES[baseline](self.logits() / temperature), images)[images]

    def measure(self, name: str, variant: Variant) -> np.ndarray:
        part = self.sets[variant.images]
        if name == "delta":
            return self.measure("probe_auroc2", variant) - self.measure("softmax_auroc2", variant)
        if name == "softmax_auroc2":
            return self.softmax(variant.baseline)[variant.images]
        if name == "probe_auroc2":
            return self.probe(variant.probe, variant.predictions)[variant.images]
        if name == "movement":
            layers = by_class(self.movement, f"movement_{variant.clamp.replace('as_run', self.clamp)}")
            return weighted_mean(layers, self.weights[part]).max(axis=0)
        readout = "softmax" if name == "softmax_accuracy" else PROBE_COLUMNS[variant.probe]
        return weighted_mean(self.readouts[f"{readout}_correct"].to_numpy()[part], self.weights[part])
