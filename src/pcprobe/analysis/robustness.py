"""Post hoc: each hypothesis, and the temperature share, under every variant of the analysis."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from pcprobe.analysis.hypotheses import decide_contrast
from pcprobe.analysis.robustness_bootstrap import draw_weights, mean_over_seeds
from pcprobe.analysis.robustness_runs import ResampledRun
from pcprobe.analysis.robustness_variants import (
    CHOICES,
    LEVELS,
    SCALE_FREE,
    SHARE,
    Variant,
    claim_name,
    variants,
)
from pcprobe.analysis.settings import Analysis, Contrast

Row = dict[str, Any]
Tables = Mapping[str, Mapping[int, tuple[pd.DataFrame, pd.DataFrame]]]
"""Condition → seed → (readouts, movement). Every condition has the same seeds and images."""

COLUMNS = {
    **dict.fromkeys(("claim", "quantity", "direction", *LEVELS), "string"),
    **{"as_registered": bool, "seeds": int, "image_count": int},
    **dict.fromkeys(("null", "estimate", "low", "high", "seeds_low", "seeds_high", "p"), float),
    **dict.fromkeys(("test", "outcome", "interval", "reason"), "string"),
}
OUTCOMES = {"confirmed": "holds", "not_confirmed": "fails", "undefined": "undefined"}


def _interval(draws: np.ndarray, null: float, direction: str) -> Row:
    """The estimate, its 95% percentile interval, and which side of `null` that is on."""
    if not np.isfinite(draws[0]):
        return {"interval": "undefined"}
    if undefined := np.count_nonzero(~np.isfinite(draws)):
        reason = f"no interval: undefined in {undefined} of {len(draws) - 1} resamples"
        return {"estimate": draws[0], "interval": "undefined", "reason": reason}
    low, high = np.quantile(draws[1:], [0.025, 0.975])
    side = "greater" if low > null else "less" if high < null else None
    reading = "inconclusive" if side is None else "supports" if side == direction else "opposes"
    return {"estimate": draws[0], "low": low, "high": high, "interval": reading}


class Robustness:
    """One set of resamples serves every run and variant: runs share their images, conditions their seeds."""

    def __init__(
        self, tables: Tables, clamps: Mapping[str, str], registered: int, resamples: int, seed: int
    ) -> None:
        first = next(iter(tables.values()))
        self.seeds = sorted(first)
        others = len(first[self.seeds[0]][0]) - registered
        self.sizes = {"registered": registered, "other": others, "all": registered + others}
        weights = draw_weights([registered, others], resamples, [seed, 0])
        self.seed_weights = draw_weights([len(self.seeds)], resamples, [seed, 1])
        self.runs = {
            name: [ResampledRun(*runs[each], clamps[name], weights, registered) for each in self.seeds]
            for name, runs in tables.items()
        }

    def _values(self, condition: str, measure: str, variant: Variant) -> np.ndarray:
        """(seed, 1 + resamples)."""
        return np.stack([run.measure(measure, variant) for run in self.runs[condition]])

    def _variants(self, measure: str) -> Iterator[tuple[Variant, Row]]:
        for variant in variants(measure, self.sizes["other"] > 0):
            row = {choice: getattr(variant, choice) for choice in CHOICES[measure]}
            counts = {"seeds": len(self.seeds), "image_count": self.sizes[variant.images]}
            yield variant, row | counts | {"as_registered": variant == Variant()}

    def contrast(self, claim: str, contrast: Contrast, analysis: Analysis) -> Iterator[Row]:
        """The plan's own decision rule, and an interval, in each variant."""
        names = [name for name in (contrast.condition, contrast.reference) if name]
        threshold = getattr(contrast, "ratio_threshold", None)
        identity = {"condition": np.repeat(names, len(self.seeds)), "seed": self.seeds * len(names)}
        for variant, row in self._variants(contrast.measure):
            terms = np.stack([self._values(name, contrast.measure, variant) for name in names])
            summary = pd.DataFrame(identity | {contrast.measure: terms[..., 0].ravel()})
            result = decide_contrast(summary, contrast, analysis)
            with np.errstate(divide="ignore", invalid="ignore"):
                values = (np.divide if threshold else np.subtract).reduce(terms)
            row |= {"claim": claim, "null": threshold or 0, "outcome": OUTCOMES[result["verdict"]]}
            row |= _interval(mean_over_seeds(values, self.seed_weights), row["null"], contrast.direction)
            row |= dict(zip(("seeds_low", "seeds_high"), result["ci95"] or (), strict=False))
            keys = ("quantity", "direction", "test", "p", "reason")
            yield row | {key: result[key] for key in keys if key in result}

    def share(self, condition: str, match: str) -> Iterator[Row]:
        """1 − mean Δ(rescaled) / mean Δ, at the temperature that gives `match`'s mean logit norm."""
        runs = self.runs[condition]
        own, target = (pd.DataFrame([run.logit_norms() for run in self.runs[c]]) for c in (condition, match))
        temperatures = own / target.mean()

        @cache
        def removed(baseline: str, images: str) -> np.ndarray:
            pairs = zip(runs, temperatures[images], strict=True)
            falls = [run.softmax(baseline)[images] - run.rescaled(baseline, images, t) for run, t in pairs]
            return mean_over_seeds(np.stack(falls), self.seed_weights)

        for variant, row in self._variants("delta"):
            gap = -mean_over_seeds(self._values(condition, "delta", variant), self.seed_weights)
            with np.errstate(divide="ignore", invalid="ignore"):
                found = _interval(removed(variant.baseline, variant.images) / gap + 0.0, 0, "greater")
            if "estimate" not in found:
                found["reason"] = "the gap is zero or undefined"
            elif variant.baseline in SCALE_FREE:
                found = {"estimate": 0, "interval": "invariant", "reason": "rescaling cannot change it"}
            elif _interval(gap, 0, "greater")["interval"] == "inconclusive":
                reason = "no interval: the gap's own interval includes zero, so its share is unbounded"
                found = {"estimate": found["estimate"], "interval": "undefined", "reason": reason}
            quantity = f"1 − rescaled delta({condition}) / delta({condition})"
            yield row | found | {"claim": SHARE, "quantity": quantity, "direction": "greater", "null": 0}

    def table(self, analysis: Analysis, temperature: Sequence[str] | None) -> pd.DataFrame:
        """A row per claim and variant. `temperature` is the rescaled condition and the one it matches."""
        rows: list[Row] = []
        for name in sorted(analysis.order, key=lambda name: int(name[1:])):
            hypothesis = analysis.hypotheses[name]
            # Every variant is post hoc, so an exploratory hypothesis gets an outcome like the others.
            rows += self.contrast(
                claim_name(name), hypothesis.model_copy(update={"exploratory": False}), analysis
            )
            if hypothesis.supplementary:
                rows += self.contrast(claim_name(name, True), hypothesis.supplementary, analysis)
        if temperature:
            rows += self.share(*temperature)
        return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS).assign(post_hoc=True)
