"""Every metric that applies to a set of predictions, as plain data that is also strict JSON.

A statistic that the data do not determine is None, and the entry "undefined" beside it gives the reason.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np

from pcprobe.confidence import calibration, metrics
from pcprobe.confidence.delong import Placements
from pcprobe.confidence.predictions import Predictions

Entry = dict[str, Any]


def summarise(
    predictions: Predictions,
    *,
    groups: Mapping[str, np.ndarray] | None = None,
    bins: int = calibration.BINS,
    ratings: int | None = None,
    padding: float | None = None,
) -> Entry:
    """Summarise all the predictions and then, under "groups", each named set of row indices.

    `bins` is ECE's. For meta-d′, `ratings` cuts each group's confidence at its own quantiles; without it,
    all groups share one scale, the distinct values of confidence. `padding` is passed to `meta_d`.
    """
    scales = {}
    if predictions.stimulus is not None:
        for name, values in predictions.scores.items():
            scales[name] = np.arange(ratings) if ratings else np.unique(values)

    def describe(part: Predictions) -> Entry:
        summary = _ranking(part)
        for name, probability in part.probabilities.items():
            summary["scores"][name]["ece"] = calibration.ece(part.correct, probability, bins=bins)
            summary["scores"][name]["brier"] = calibration.brier(part.correct, probability)
        for name, scale in scales.items():
            _add_meta_d(summary["scores"][name], part, name, scale, ratings, padding)
        return summary

    summary = describe(predictions)
    if groups is not None:
        summary["groups"] = {name: describe(predictions.take(rows)) for name, rows in groups.items()}
    return summary


@contextmanager
def _unless_undefined(entry: Entry, *keys: str) -> Iterator[None]:
    try:
        yield
    except metrics.Undefined as reason:
        entry.update(dict.fromkeys(keys))
        entry.setdefault("undefined", {}).update(dict.fromkeys(keys, str(reason)))


def _ranking(predictions: Predictions) -> Entry:
    correct, scores = predictions.correct, {}
    placements: dict[str, Placements] = {}
    for name, confidence in predictions.scores.items():
        entry: Entry = {}
        with _unless_undefined(entry, "auroc2"):
            entry["auroc2"] = metrics.auroc2(correct, confidence)
        with _unless_undefined(entry, "auroc2_standard_error", "auroc2_interval"):
            placements[name] = Placements.of(correct, confidence)
            estimate = placements[name].estimate()
            entry.update(auroc2_standard_error=estimate.standard_error, auroc2_interval=estimate.interval)
        entry.update(aurc=metrics.aurc(correct, confidence), augrc=metrics.augrc(correct, confidence))
        scores[name] = entry
    return {
        "n": len(correct),
        "accuracy": float(correct.mean()),
        "scores": scores,
        "comparisons": [_comparison(*pair, scores, placements) for pair in combinations(scores, 2)],
    }


def _comparison(first: str, second: str, scores: Entry, placements: Mapping[str, Placements]) -> Entry:
    entry: Entry = {"first": first, "second": second}
    with _unless_undefined(entry, "difference"):
        if scores[first]["auroc2"] is None:
            raise metrics.Undefined(scores[first]["undefined"]["auroc2"])
        entry["difference"] = scores[first]["auroc2"] - scores[second]["auroc2"]
    with _unless_undefined(entry, "standard_error", "interval", "z", "p"):
        if first not in placements:
            raise metrics.Undefined(scores[first]["undefined"]["auroc2_interval"])
        test = placements[first].compare(placements[second])
        entry.update(standard_error=test.standard_error, interval=test.interval, z=test.z, p=test.p)
    return entry


def _add_meta_d(
    entry: Entry, part: Predictions, name: str, scale: np.ndarray, ratings: int | None, padding: float | None
) -> None:
    from pcprobe.confidence import metad  # Importing SciPy takes longer than scoring most files.

    assert part.stimulus is not None
    confidence = metad.quantile_ratings(part.scores[name], ratings) if ratings else part.scores[name]
    response = part.stimulus == part.correct
    with _unless_undefined(entry, "d_prime", "criterion"):
        trials = np.bincount(2 * part.stimulus.astype(bool) + response, minlength=4).reshape(2, 2)
        # The padding that meta-d′ adds to a stimulus and response, over all their ratings.
        total = 0.5 if padding is None else padding * len(scale)
        entry["d_prime"], entry["criterion"] = metad.sensitivity(trials, padding=total)
    with _unless_undefined(entry, "meta_d_prime", "m_ratio", "padding"):
        counts = metad.rating_counts(part.stimulus, response, confidence, scale=scale)
        entry.update(asdict(metad.meta_d(counts, padding=padding)))
