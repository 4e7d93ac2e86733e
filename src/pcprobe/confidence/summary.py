"""Every metric that applies to a set of predictions, as plain data that is also strict JSON.

A statistic that the data do not determine is None, and the entry "undefined" beside it gives the reason.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from pcprobe.confidence import calibration, likelihood, metrics
from pcprobe.confidence.delong import Influence
from pcprobe.confidence.outputs import ClassOutputs
from pcprobe.confidence.predictions import Predictions

Entry = dict[str, Any]


def summarise(
    predictions: Predictions,
    *,
    groups: Mapping[str, np.ndarray] | None = None,
    bins: int = calibration.BINS,
    coverage: float = metrics.COVERAGE,
    risk: float = metrics.RISK,
    ratings: int | None = None,
    padding: float | None = None,
    fit_temperature: bool = False,
) -> Entry:
    """Summarise all the predictions and then, under "groups", each named set of row indices.

    `bins` is ECE's, `coverage` is where risk is read, and `risk` is where coverage is read. For meta-d′,
    `ratings` cuts each group's confidence at its own quantiles; without it, all groups share one scale, the
    distinct values of confidence. `padding` is passed to `meta_d`.
    """
    scales, classes = {}, 0
    if predictions.stimulus is not None:
        familiar = predictions.only_familiar()
        assert familiar.stimulus is not None
        classes = len(np.unique(familiar.stimulus))
        for name, values in familiar.scores.items():
            scales[name] = np.arange(ratings) if ratings else np.unique(values)
    describer = _Describer(
        everything=predictions,
        bins=bins,
        coverage=coverage,
        risk=risk,
        ratings=ratings,
        padding=padding,
        fit_temperature=fit_temperature,
        scales=scales,
        classes=classes,
    )
    summary = {"coverage": coverage, "risk": risk} | describer.describe(predictions)
    if groups is not None:
        summary["groups"] = {
            name: describer.describe(predictions.take(rows)) for name, rows in groups.items()
        }
    return summary


@contextmanager
def _unless_undefined(entry: Entry, *keys: str) -> Iterator[None]:
    try:
        yield
    except metrics.Undefined as reason:
        _set_undefined(entry, str(reason), *keys)


def _set_undefined(entry: Entry, reason: str, *keys: str) -> None:
    entry.update(dict.fromkeys(keys))
    entry.setdefault("undefined", {}).update(dict.fromkeys(keys, reason))


@dataclass(frozen=True)
class _Describer:
    """What all the groups of one summary share."""

    everything: Predictions
    bins: int
    coverage: float
    risk: float
    ratings: int | None
    padding: float | None
    fit_temperature: bool
    scales: Mapping[str, np.ndarray]  # For each score that gets meta-d′, its ratings.
    classes: int  # How many different stimuli there are.

    def describe(self, part: Predictions) -> Entry:
        familiar = part.only_familiar()
        summary = self._describe_familiar(familiar) if len(familiar.correct) else _no_rows(part)
        if part.familiar is not None:
            summary["n_unfamiliar"] = len(part.correct) - len(familiar.correct)
            for name, entry in summary["scores"].items():
                self._add_detection(entry, part, name)
        return summary

    def _describe_familiar(self, part: Predictions) -> Entry:
        scores, influences = {}, {}
        for name, confidence in part.scores.items():
            tally = metrics.Tally.of(part.correct_for(name), confidence)
            entry = scores[name] = self._score(part, name, tally)
            with _unless_undefined(entry, "auroc2_standard_error", "auroc2_interval"):
                influences[name] = Influence.of(part.correct_for(name), confidence, tally)
                estimate = influences[name].estimate()
                entry.update(auroc2_standard_error=estimate.standard_error, auroc2_interval=estimate.interval)
        summary = {
            "n": len(part.correct),
            "accuracy": float(part.correct.mean()),
            "scores": scores,
            "comparisons": [_comparison(*pair, scores, influences) for pair in combinations(scores, 2)],
        }
        if part.outputs:
            summary["outputs"] = {each.kind: self._likelihood(each) for each in part.outputs}
        return summary

    def _score(self, part: Predictions, name: str, tally: metrics.Tally) -> Entry:
        correct = part.correct_for(name)
        entry: Entry = {"accuracy": float(correct.mean())} if part.own_correct else {}
        with _unless_undefined(entry, "auroc2", "fpr_at_95_tpr"):
            entry["auroc2"] = tally.auroc2()
            entry["fpr_at_95_tpr"] = tally.fpr_at_tpr(metrics.TPR)
        entry["aurc"] = tally.aurc()
        entry["augrc"] = tally.augrc()
        entry["risk_at_coverage"] = tally.risk_at_coverage(self.coverage)
        entry["coverage_at_risk"] = tally.coverage_at_risk(self.risk)
        if (probability := part.probabilities.get(name)) is not None:
            entry["ece"] = calibration.ece(correct, probability, bins=self.bins)
            entry["brier"] = calibration.brier(correct, probability)
            if not part.outputs:  # Otherwise the NLL is that of the true class.
                with _unless_undefined(entry, "nll"):
                    entry["nll"] = calibration.log_loss(correct, probability)
        if name in self.scales:
            self._add_meta_d(entry, part, name)
        return entry

    def _likelihood(self, outputs: ClassOutputs) -> Entry:
        entry: Entry = {}
        with _unless_undefined(entry, "nll"):
            entry["nll"] = likelihood.nll_of(outputs)
        if self.fit_temperature:
            logits = outputs.logits()
            with _unless_undefined(entry, "temperature"):
                entry["temperature"] = likelihood.temperature(logits, outputs.labels)
            with _unless_undefined(entry, "scaled_nll", "scaled_ece"):
                scaled = likelihood.held_out_scaling(logits, outputs.labels, bins=self.bins)
                entry.update(scaled_nll=scaled.nll, scaled_ece=scaled.ece)
        return entry

    def _add_detection(self, entry: Entry, part: Predictions, name: str) -> None:
        familiar, confidence = part.familiar, part.scores[name]
        assert familiar is not None
        if not familiar.any():
            # A whole test set of unfamiliar inputs is set against all the familiar ones.
            known = self.everything.scores[name][self.everything.familiar]
            familiar = np.append(np.ones(len(known), dtype=bool), familiar)
            confidence = np.append(known, confidence)
        with _unless_undefined(entry, "unfamiliar_auroc", "unfamiliar_fpr_at_95_tpr"):
            entry["unfamiliar_auroc"] = metrics.unfamiliar_auroc(familiar, confidence)
            entry["unfamiliar_fpr_at_95_tpr"] = metrics.fpr_at_tpr(familiar, confidence)

    def _add_meta_d(self, entry: Entry, part: Predictions, name: str) -> None:
        type_1, type_2 = ("d_prime", "criterion"), ("meta_d_prime", "m_ratio", "padding")
        if self.classes > 2:
            reason = f"d′ and meta-d′ need two classes, and there are {self.classes:,}"
            _set_undefined(entry, reason, *type_1, *type_2)
            return
        from pcprobe.confidence import metad  # Importing SciPy takes longer than scoring most files.

        assert part.stimulus is not None
        scale, confidence = self.scales[name], part.scores[name]
        if self.ratings:
            confidence = metad.quantile_ratings(confidence, self.ratings)
        response = part.stimulus == part.correct_for(name)
        try:
            counts = metad.rating_counts(part.stimulus, response, confidence, scale=scale)
            fit = metad.meta_d(counts, padding=self.padding)
        except metrics.Undefined as reason:
            _set_undefined(entry, str(reason), *type_2)
        else:
            entry.update(vars(fit))
            return
        # d′ needs no ratings, so it can exist where meta-d′ does not. It keeps the padding of all of them.
        with _unless_undefined(entry, *type_1):
            padding = 0.5 if self.padding is None else self.padding * len(scale)
            trials = metad.response_counts(part.stimulus, response)
            entry["d_prime"], entry["criterion"] = metad.sensitivity(trials, padding=padding)


def _no_rows(part: Predictions) -> Entry:
    reason = "no input is familiar" if len(part.correct) else "no row is left to score"
    summary: Entry = {"n": 0, "scores": {name: {} for name in part.scores}, "comparisons": []}
    _set_undefined(summary, reason, "accuracy")
    for entry in summary["scores"].values():
        _set_undefined(entry, reason, "auroc2")
    return summary


def _comparison(first: str, second: str, scores: Entry, influences: Mapping[str, Influence]) -> Entry:
    def require(key: str) -> None:
        for name in (first, second):
            if scores[name][key] is None:
                raise metrics.Undefined(scores[name]["undefined"][key])

    entry: Entry = {"first": first, "second": second}
    with _unless_undefined(entry, "difference"):
        require("auroc2")
        entry["difference"] = scores[first]["auroc2"] - scores[second]["auroc2"]
    with _unless_undefined(entry, "standard_error", "interval", "z", "p"):
        require("auroc2_interval")
        test = influences[first].compare(influences[second])
        entry.update(standard_error=test.standard_error, interval=test.interval, z=test.z, p=test.p)
    return entry
