"""How many seeds a hypothesis needs, if its number is normally distributed over seeds."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import ndtr

from pcprobe.analysis.hypotheses import per_seed, require_finite
from pcprobe.analysis.settings import Analysis, Claim, ratio_threshold
from pcprobe.analysis.statistics import MIN_SEEDS
from pcprobe.confidence.metrics import Undefined

MAX_SEEDS = 10_000
CAUTION = 0.8
"""The confidence of the upper bound on a pilot's SD."""
QUANTILES = (np.arange(2000) + 0.5) / 2000
"""Power is averaged over these quantiles of the sample's SD, which leaves an error below 0.001."""


@dataclass(frozen=True)
class Truth:
    """What is assumed of a claim's number: its mean, and its SD over seeds."""

    mean: float
    sd: float
    pilot_seeds: int | None = None
    """How many seeds the SD was estimated from; None if it was stated."""


def assumed(claim: Claim, summary: pd.DataFrame | None, mean: float | None, sd: float | None) -> Truth:
    """What was stated, and the rest from the pilot. Without one, an equivalence is taken to be exact."""
    contrast = claim.contrast
    if ratio_threshold(contrast):
        raise Undefined("it has no test: its ratio must pass in every seed, which more seeds make no easier")
    if summary is None and mean is None and contrast.margin:
        mean = contrast.null
    if mean is not None and sd is not None:
        return Truth(mean, sd)
    if summary is None:
        option = "--sd" if sd is None else "--mean"
        raise Undefined(f"give {option} {claim.key}=NUMBER, or a --pilot")
    values = per_seed(summary, contrast)
    require_finite(values, summary, contrast)
    mean = float(values.mean()) if mean is None else mean
    if sd is not None:
        return Truth(mean, sd)
    if values.round(12).nunique() < 2:
        raise Undefined("the pilot gives no SD, since it has one seed or the same value in all")
    return Truth(mean, float(values.std()), len(values))


def level(claim: Claim, analysis: Analysis) -> float:
    """Holm's correction asks at most this of a p, whatever the other tests give."""
    family = analysis.corrected
    return analysis.significance / len(family) if claim in family else analysis.significance


def power(claim: Claim, analysis: Analysis, truth: Truth, seeds: int) -> float:
    """The chance that the claim's test passes."""
    contrast, freedom, error = claim.contrast, seeds - 1, truth.sd / np.sqrt(seeds)
    tail = level(claim, analysis) / 2 if contrast.direction == "two-sided" else level(claim, analysis)
    # In standard errors: the true effect, and how far the sample's mean must clear a bound, given its SD.
    effect = (truth.mean - contrast.null) / error
    needed = stats.t.isf(tail, freedom) * stats.chi.ppf(QUANTILES, freedom) / np.sqrt(freedom)
    above, below = ndtr(effect - needed), ndtr(-effect - needed)
    if contrast.margin:
        margin = contrast.margin / error
        passing = (ndtr(margin - needed - effect) - ndtr(needed - margin - effect)).clip(min=0)
    else:
        passing = {"greater": above, "less": below, "two-sided": above + below}[contrast.direction]
    # Wilcoxon's test decides a share `normality` of normal samples. It is about as powerful as the t-test,
    # unless the seeds are so few that even its least p is too large.
    out_of_reach = 0.5**seeds >= tail
    return float(passing.mean() * (1 - analysis.normality if out_of_reach else 1))


def seeds_needed(claim: Claim, analysis: Analysis, truth: Truth, target: float) -> int | None:
    """The fewest seeds that give this power; None if MAX_SEEDS do not."""
    counts = range(MIN_SEEDS, MAX_SEEDS + 1)
    position = bisect_left(counts, target, key=lambda seeds: power(claim, analysis, truth, seeds))
    return counts[position] if position < len(counts) else None


def advice(claim: Claim, analysis: Analysis, truth: Truth, target: float, planned: int) -> dict[str, Any]:
    """`planned` is the number of seeds that the study now has."""
    found = {
        "mean": truth.mean,
        "sd": truth.sd,
        "pilot_seeds": truth.pilot_seeds,
        "level": level(claim, analysis),
        "seeds": seeds_needed(claim, analysis, truth, target),
        "planned_seeds": planned,
        "planned_power": power(claim, analysis, truth, planned) if planned >= MIN_SEEDS else 0.0,
    }
    if truth.pilot_seeds:
        freedom = truth.pilot_seeds - 1
        bound = float(truth.sd * np.sqrt(freedom / stats.chi2.isf(CAUTION, freedom)))
        cautious = seeds_needed(claim, analysis, Truth(truth.mean, bound), target)
        found |= {"cautious_sd": bound, "cautious_seeds": cautious}
    return found
