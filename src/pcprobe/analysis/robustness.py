"""Post hoc: each hypothesis, and the temperature share, under every variant of the analysis."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from pcprobe.analysis.hypotheses import decide_contrast
from pcprobe.analysis.readouts import Unavailable
from pcprobe.analysis.robustness_bootstrap import draw_weights, mean_over_seeds
from pcprobe.analysis.robustness_runs import ResampledRun
from pcprobe.analysis.robustness_variants import (
    CHOICES,
    DEFAULT_READOUTS,
    LEVELS,
    SHARE,
    Variant,
    claim_name,
    variants,
)
from pcprobe.analysis.settings import Analysis, Contrast
from pcprobe.confidence.readouts import READOUTS
from pcprobe.confidence.readouts.base import Outputs

Row = dict[str, Any]
Tables = Mapping[str, Mapping[int, tuple[pd.DataFrame, pd.DataFrame]]]
"""Condition → seed → (readouts, movement). Every condition has the same seeds and images."""

COLUMNS = {
    **dict.fromkeys(("claim", "quantity", "direction", *LEVELS, "changes"), "string"),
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
        self,
        tables: Tables,
        analysis: Analysis,
        clamps: Mapping[str, str],
        registered: int,
        *,
        resamples: int,
        seed: int,
    ) -> None:
        self.analysis, self.seeds = analysis, sorted(next(iter(tables.values())))
        images = min(len(readouts) for runs in tables.values() for readouts, _ in runs.values())
        registered = min(registered, images)
        self.sizes = {"registered": registered, "other": images - registered, "all": images}
        weights = draw_weights([registered, images - registered], resamples, [seed, 0])
        self.seed_weights = draw_weights([len(self.seeds)], resamples, [seed, 1])
        self.runs = {
            name: [
                ResampledRun(Outputs(readouts.head(images), registered), movement, clamps.get(name), weights)
                for _, (readouts, movement) in sorted(runs.items())
            ]
            for name, runs in tables.items()
        }

    def _variants(self, measure: str, conditions: list[str]) -> Iterator[tuple[Variant, Row, np.ndarray]]:
        """Each variant, the start of its row, and the measure as (condition, seed, 1 + resamples).

        A variant that the runs do not have is left out, unless it is the plan's own.
        """
        plan, readouts = Variant(), self.analysis.robustness_readouts or DEFAULT_READOUTS
        runs = [self.runs[name] for name in conditions]
        choices = [choice for choice in CHOICES[measure] if choice != "images" or self.sizes["other"]]
        for variant in variants(plan, choices, readouts):
            row: Row = {choice: getattr(variant, choice) for choice in CHOICES[measure]}
            row |= {"as_registered": variant == plan, "changes": variant.changes(plan)}
            row |= {"seeds": len(self.seeds), "image_count": self.sizes[variant.images]}
            if measure == "movement":
                row["image_count"] = min(len(run.movement) for each in runs for run in each)
            try:
                values = np.array([[run.measure(measure, variant) for run in each] for each in runs])
            except Unavailable as reason:
                if variant != plan:
                    continue
                row["reason"] = str(reason)
                values = np.full((len(runs), *self.seed_weights.shape), np.nan)
            yield variant, row, values

    def contrast(self, claim: str, contrast: Contrast) -> Iterator[Row]:
        """The plan's own decision rule, and an interval, in each variant."""
        names, threshold = contrast.conditions, getattr(contrast, "ratio_threshold", None)
        identity = {"condition": np.repeat(names, len(self.seeds)), "seed": self.seeds * len(names)}
        for _, row, terms in self._variants(contrast.measure, names):
            summary = pd.DataFrame(identity | {contrast.measure: terms[..., 0].ravel()})
            result = decide_contrast(summary, contrast, self.analysis)
            values = terms[0]
            if contrast.reference:
                with np.errstate(divide="ignore", invalid="ignore"):
                    values = values / terms[1] if threshold else values - terms[1]
            found = {"claim": claim, "null": threshold or 0, "outcome": OUTCOMES[result["verdict"]]}
            found |= _interval(mean_over_seeds(values, self.seed_weights), threshold or 0, contrast.direction)
            found["seeds_low"], found["seeds_high"] = result["ci95"] or (None, None)
            keys = ("quantity", "direction", "test", "p", "reason")
            yield found | {key: result[key] for key in keys if key in result} | row

    def share(self, condition: str, match: str) -> Iterator[Row]:
        """1 − mean Δ(rescaled) / mean Δ, at the temperature that gives `match`'s mean logit norm."""
        runs = self.runs[condition]
        target = pd.DataFrame([run.logit_norms() for run in self.runs[match]]).mean()
        temperatures = pd.DataFrame([run.logit_norms() for run in runs]) / target

        @cache
        def removed(baseline: str, images: str) -> np.ndarray:
            falls = [run.fall(baseline, images, t) for run, t in zip(runs, temperatures[images], strict=True)]
            return mean_over_seeds(np.stack(falls), self.seed_weights)

        for variant, row, (deltas,) in self._variants("delta", [condition]):
            gap = -mean_over_seeds(deltas, self.seed_weights)
            with np.errstate(divide="ignore", invalid="ignore"):
                shares = removed(variant.baseline, variant.images) / gap
            found = _interval(shares + 0.0, 0, "greater")  # Adding zero turns −0 into 0.
            if "estimate" not in found:
                found["reason"] = "the gap is zero or undefined"
            elif READOUTS[variant.baseline].scale_free:
                found = {"estimate": 0, "interval": "invariant", "reason": "rescaling cannot change it"}
            elif _interval(gap, 0, "greater")["interval"] == "inconclusive":
                reason = "no interval: the gap's own interval includes zero, so its share is unbounded"
                found = {"estimate": found["estimate"], "interval": "undefined", "reason": reason}
            quantity = f"1 − rescaled delta({condition}) / delta({condition})"
            yield found | row | {"claim": SHARE, "quantity": quantity, "direction": "greater", "null": 0}

    def table(self, temperature: Sequence[str] | None) -> pd.DataFrame:
        """A row per claim and variant. `temperature` is the rescaled condition and the one it matches."""
        rows: list[Row] = []
        for name in sorted(self.analysis.order, key=lambda name: int(name.removeprefix("h"))):
            hypothesis = self.analysis.hypotheses[name]
            rows += self.contrast(claim_name(name), hypothesis)
            if hypothesis.supplementary:
                rows += self.contrast(claim_name(name, supplementary=True), hypothesis.supplementary)
        if temperature:
            rows += self.share(*temperature)
        return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS).assign(post_hoc=True)
