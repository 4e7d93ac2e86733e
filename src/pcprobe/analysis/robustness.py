"""Post hoc: each hypothesis, and the temperature share, under every variant of the analysis."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from pcprobe.analysis.hypotheses import apply_rule, contrasted, per_seed, quantity
from pcprobe.analysis.readings import reading_of, reading_outputs
from pcprobe.analysis.robustness_bootstrap import draw_weights, mean_over_seeds
from pcprobe.analysis.robustness_runs import RESAMPLED, ResampledRun
from pcprobe.analysis.robustness_variants import DEFAULT_READOUTS, LEVELS, SHARE, Choices, Variant
from pcprobe.analysis.settings import Analysis, Claim, Contrast, ratio_threshold
from pcprobe.analysis.statistics import holm
from pcprobe.confidence.metrics import Undefined
from pcprobe.confidence.readouts import READOUTS
from pcprobe.confidence.readouts.base import Unavailable
from pcprobe.data.test_sets import CLEAN

Row = dict[str, Any]
Tables = Mapping[str, Mapping[int, tuple[pd.DataFrame, pd.DataFrame]]]
"""Condition → seed → (readouts, movement). Every condition has the same seeds and images."""

COLUMNS = {
    **dict.fromkeys(("claim", "quantity", "direction", *LEVELS, "changes"), "string"),
    **{"as_registered": bool, "ratio": bool, "seeds": int, "image_count": int},
    **dict.fromkeys(("null", "estimate", "low", "high", "seeds_low", "seeds_high", "p"), float),
    **dict.fromkeys(("p_adjusted", "margin"), float),
    **dict.fromkeys(("test", "outcome", "interval", "reason"), "string"),
}
OUTCOMES = {True: "holds", False: "fails", None: "undefined"}


def _where(low: float, high: float, null: float, direction: str, margin: float) -> str:
    """Whether every value in the interval agrees with the claim, or none does."""
    if direction == "equivalent":
        inside = null - margin < low and high < null + margin
        supports, opposes = inside, high < null - margin or low > null + margin
    elif direction == "two-sided":
        supports, opposes = low > null or high < null, False
    elif direction == "greater":
        supports, opposes = low > null, high < null
    else:
        supports, opposes = high < null, low > null
    return "supports" if supports else "opposes" if opposes else "inconclusive"


def _interval(draws: np.ndarray, null: float, direction: str, margin: float = 0) -> Row:
    """The estimate, its 95% percentile interval, and where that lies."""
    if not np.isfinite(draws[0]):
        return {"interval": "undefined"}
    if undefined := np.count_nonzero(~np.isfinite(draws)):
        return _no_interval(draws[0], f"undefined in {undefined} of {len(draws) - 1} resamples")
    low, high = np.quantile(draws[1:], [0.025, 0.975])
    return {
        "estimate": draws[0],
        "low": low,
        "high": high,
        "interval": _where(low, high, null, direction, margin),
    }


def _no_interval(estimate: float, reason: str) -> Row:
    return {"estimate": estimate, "interval": "undefined", "reason": f"no interval: {reason}"}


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
        evaluated: int | None = None,
        summary: pd.DataFrame | None = None,
    ) -> None:
        """`summary` is for claims about training, which have no variants and no images to resample."""
        self.summary = summary
        self.analysis, self.seeds = analysis, sorted(next(iter(tables.values())))
        self.tables, self.clamps, self.registered = tables, clamps, registered
        images = min(len(reading_of(readouts)) for runs in tables.values() for readouts, _ in runs.values())
        self.images = min(images, evaluated or images)
        self.seed_weights = draw_weights([len(self.seeds)], resamples, [seed, 1])
        self._weights = cache(lambda *strata: draw_weights(strata, resamples, [seed, 0]))
        self.runs = cache(self._runs)

    def _runs(self, condition: str, test_set: str | None) -> list[ResampledRun]:
        readouts, movements = zip(*(self.tables[condition][each] for each in self.seeds), strict=True)
        outputs = reading_outputs(readouts, self.registered, self.images, test_set or CLEAN)
        weights = self._weights(outputs[0].registered, len(outputs[0].table) - outputs[0].registered)
        return [
            ResampledRun(run, movement, self.clamps.get(condition), weights)
            for run, movement in zip(outputs, movements, strict=True)
        ]

    def _values(self, contrast: Contrast, variant: Variant) -> np.ndarray:
        """The contrast's number, as (seed, 1 + resamples)."""
        if contrast.is_about_training:
            assert self.summary is not None
            return np.broadcast_to(
                per_seed(self.summary, contrast).to_numpy()[:, None], self.seed_weights.shape
            )

        def terms(condition: str) -> list[np.ndarray]:
            if contrast.measure == "movement":
                return [np.stack([run.movement(variant.clamp) for run in self.runs(condition, None)])]
            return [
                np.stack([run.score(score, variant.images) for run in self.runs(name, score.test_set)])
                for score, name in contrast.terms(condition)
            ]

        return contrasted(
            contrast, [terms(name) for name in (contrast.condition, contrast.reference) if name]
        )

    def _variants(self, planned: Contrast) -> Iterator[tuple[Variant, Contrast, Row, np.ndarray]]:
        """Each variant, with its contrast, the start of its row and its values.

        A variant that the runs do not have is left out, unless it is the plan's own.
        """
        choices, readouts = Choices(planned), self.analysis.robustness_readouts or DEFAULT_READOUTS
        sets = self.runs(planned.condition, planned.test_set)[0].sets
        sizes = {name: rows.stop - rows.start for name, rows in sets.items()}
        for variant, contrast in choices.variants(readouts, other_images=sizes["other"] > 0):
            row: Row = {choice: getattr(variant, choice) for choice in choices.names}
            row |= {"as_registered": variant == choices.plan, "changes": variant.changes(choices.plan)}
            row |= {"seeds": len(self.seeds), "image_count": sizes[variant.images]}
            if contrast.measure == "movement":
                row["image_count"] = min(
                    len(run.moved) for name in contrast.conditions for run in self.runs(name, None)
                )
            try:
                values = self._values(contrast, variant)
            except Undefined as reason:
                if isinstance(reason, Unavailable) and not row["as_registered"]:
                    continue
                row["reason"], values = str(reason), np.full(self.seed_weights.shape, np.nan)
            yield variant, contrast, row, values

    def claim(self, claim: Claim) -> Iterator[Row]:
        """The plan's own decision rule, and an interval, in each variant."""
        threshold = ratio_threshold(claim.contrast)
        null = threshold or claim.contrast.null
        about = {"claim": claim.name, "quantity": quantity(claim.contrast), "ratio": bool(threshold)}
        about |= {"direction": claim.contrast.direction, "null": null, "margin": claim.contrast.margin}
        for _, contrast, row, values in self._variants(claim.contrast):
            each = pd.Series(values[:, 0], self.seeds)
            if missing := each.index[~np.isfinite(each)].tolist():
                found = {"outcome": "undefined", "interval": "undefined"}
                yield about | found | {"reason": f"it is undefined for seeds {missing}"} | row
                continue
            draws = mean_over_seeds(values, self.seed_weights)
            if contrast.measure in RESAMPLED:
                row |= _interval(draws, null, contrast.direction, contrast.margin or 0)
            else:
                row |= _no_interval(draws[0], "images are resampled only for AUROC₂, accuracy and movement")
            result = apply_rule(each, contrast, self.analysis)
            row["seeds_low"], row["seeds_high"] = result["ci95"]
            row |= {key: result[key] for key in ("test", "p", "p_adjusted", "reason") if key in result}
            yield about | row | {"outcome": OUTCOMES[result["holds"]]}

    def share(self, condition: str, match: str) -> Iterator[Row]:
        """1 − mean Δ(rescaled) / mean Δ, at the temperature that gives `match`'s mean logit norm."""
        runs = self.runs(condition, None)
        target = pd.DataFrame([run.logit_norms() for run in self.runs(match, None)]).mean()
        temperatures = pd.DataFrame([run.logit_norms() for run in runs]) / target
        about = {"claim": SHARE, "quantity": f"1 − rescaled delta({condition}) / delta({condition})"}
        delta = Contrast(measure="delta", condition=condition, direction="less")
        for variant, contrast, row, deltas in self._variants(delta):
            baseline, images = contrast.scores[1], variant.images
            try:
                falls = [
                    run.score(baseline, images) - run.score(baseline, images, temperature)
                    for run, temperature in zip(runs, temperatures[images], strict=True)
                ]
            except Undefined:  # A readout that uses every seed cannot be rescaled.
                continue
            gap = -mean_over_seeds(deltas, self.seed_weights)
            with np.errstate(divide="ignore", invalid="ignore"):
                shares = mean_over_seeds(np.stack(falls), self.seed_weights) / gap
            found = _interval(shares + 0.0, 0, "greater")  # Adding zero turns −0 into 0.
            if "estimate" not in found:
                found["reason"] = "the gap is zero or undefined"
            elif READOUTS[variant.baseline].scale_free:
                found = {"estimate": 0, "interval": "invariant", "reason": "rescaling cannot change it"}
            elif _interval(gap, 0, "greater")["interval"] == "inconclusive":
                reason = "the gap's own interval includes zero, so its share is unbounded"
                found = _no_interval(found["estimate"], reason)
            yield found | row | about | {"direction": "greater", "null": 0, "ratio": False}

    def _correct(self, rows: list[Row]) -> None:
        """Adjust each variant's p together with the other claims' under the plan's own choices."""
        family = {claim.name for claim in self.analysis.corrected}
        planned = {
            row["claim"]: row.get("p") for row in rows if row["as_registered"] and row["claim"] in family
        }
        for row in rows:
            if row["claim"] in family and row.get("p") is not None:
                others = [p for name, p in planned.items() if name != row["claim"]]
                row["p_adjusted"] = holm([row["p"], *others])[0]
                row["outcome"] = OUTCOMES[row["p_adjusted"] < self.analysis.significance]

    def table(self, temperature: Sequence[str] | None) -> pd.DataFrame:
        """A row per claim and variant. `temperature` is the rescaled condition and the one it matches."""
        claims = sorted(self.analysis.claims, key=lambda claim: int(claim.hypothesis.removeprefix("h")))
        rows = [row for claim in claims for row in self.claim(claim)]
        self._correct(rows)
        if temperature:
            rows += self.share(*temperature)
        return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS).assign(post_hoc=True)
