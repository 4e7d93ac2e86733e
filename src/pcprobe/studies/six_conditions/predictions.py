"""The paper's five predictions, and the assumptions behind them, each as checks over seeds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from pcprobe.analysis.claims import Record, check, claim

TRAINED_BY_PC = ("c1", "c5", "c6")
PREDICTIONS = {
    "P1": "The probe stays below softmax on the same network.",
    "P2": "The gap does not close with longer training.",
    "P3": "Noise in settling does not improve the probe, and much noise degrades it.",
    "P4": "On a backpropagation network with a post hoc decoder, the probe matches softmax.",
    "P5": "MCPC training leaves the probe as it is.",
}


class Check(NamedTuple):
    """A number for each seed of a condition, and the range that its mean is claimed to lie in."""

    what: str
    condition: str
    values: pd.Series
    above: float | None = None
    below: float | None = None

    def judged(self) -> Record:
        return check(self.what, self.values, above=self.above, below=self.below)


def _column(table: pd.DataFrame, reading: str, measure: str) -> pd.Series:
    return table[table["reading"] == reading].set_index("seed")[measure]


def _around(centre: float, margin: float) -> dict[str, float]:
    return {"above": centre - margin, "below": centre + margin}


def _noisy(readings: pd.DataFrame, condition: str) -> dict[float, str]:
    """The name of the final network's reading at each σ, from 0 up."""
    rows = readings[(readings["condition"] == condition) & readings["final"] & readings["as_run"]]
    return dict(zip(rows["sigma"], rows["reading"], strict=True))


def _checks(topic: str, readings: pd.DataFrame, rules: Mapping[str, float]) -> list[Check]:
    def delta(reading: str) -> pd.Series:
        return _column(readings, reading, "delta")

    def gain(reading: str, over: str) -> pd.Series:
        return _column(readings, reading, "probe_auroc2") - _column(readings, over, "probe_auroc2")

    margin, epoch, kept = rules["equivalence"], rules["reference_epoch"], rules["gap_kept"]
    langevin, mcpc = _noisy(readings, "c5"), _noisy(readings, "c6")
    match topic:
        case "P1":
            return [Check(f"Δ in {name.upper()}", name, delta(name), below=0) for name in TRAINED_BY_PC]
        case "P2":
            closed = delta("c1") - kept * delta(f"c1 epoch {epoch}")
            return [
                Check("Δ at C1's last epoch", "c1", delta("c1"), below=0),
                Check(f"That Δ − {kept:g} × Δ at epoch {epoch}", "c1", closed, below=0),
            ]
        case "P3":
            return [
                Check(
                    f"C5's probe AUROC₂ at σ = {sigma:g} minus that at 0",
                    "c5",
                    gain(name, "c5"),
                    below=margin if sigma < max(langevin) else 0,
                )
                for sigma, name in langevin.items()
                if sigma
            ]
        case "P4":
            return [Check("Δ in C3", "c3", delta("c3"), **_around(0, margin))]
        case _:
            return [
                Check(
                    f"C6's probe AUROC₂ minus C5's at σ = {sigma:g}",
                    "c6",
                    gain(name, langevin[sigma]),
                    **_around(0, margin),
                )
                for sigma, name in mcpc.items()
            ]


def prediction_checks(readings: pd.DataFrame, judging: Mapping[str, Any]) -> dict[str, list[Check]]:
    """`judging` has the study's `rules`, and its `predictions` unless it judges them all."""
    topics = judging.get("predictions", PREDICTIONS)
    return {topic: _checks(topic, readings, judging["rules"]) for topic in topics}


def predictions(readings: pd.DataFrame, judging: Mapping[str, Any]) -> list[Record]:
    return [
        claim(topic, PREDICTIONS[topic], *(each.judged() for each in checks))
        for topic, checks in prediction_checks(readings, judging).items()
    ]


def premises(tables: Mapping[str, pd.DataFrame], rules: Mapping[str, float]) -> list[Record]:
    """What the paper's argument rests on, besides its predictions."""
    readings, parts, settling = (tables[name] for name in ("readings", "decomposition", "settling"))
    same = _around(0, rules["equivalence"])
    plain = _column(readings, "c3 without cross-entropy", "delta")
    control = _column(readings, "c1", "softmax_auroc2") - _column(readings, "c4", "softmax_auroc2")
    moved = settling[settling["network"] == "trained"].set_index("seed")["relative_movement_most"]
    found = [
        (
            "P4 with C1's energy",
            "C3's probe matches softmax without the feedforward cross-entropy too.",
            check("Δ in C3 without it", plain, **same),
        ),
        (
            "Control",
            "Softmax ranks its errors as well after PC training as after backpropagation.",
            check("C1's softmax AUROC₂ minus C4's", control, **same),
        ),
        (
            "A3",
            "Settling hardly moves the latents.",
            check("The largest layer's ‖z* − h‖ / ‖h‖ in C1", moved, below=rules["relative_movement"]),
        ),
        (
            "A5",
            "The top layer's error is far smaller under the true class than under the others.",
            check(
                "The ratio of the two in C1",
                _column(parts, "c1", "top_error_ratio"),
                below=rules["consistency_ratio"],
            ),
        ),
        (
            "Decomposition",
            "The energy margin is mostly the log-softmax margin, rescaled.",
            check("R² in C1", _column(parts, "c1", "r_squared"), above=rules["explained_share"]),
        ),
        (
            "Residual",
            "What is left of the energy margin adds nothing to softmax on whether the probe is right.",
            check(
                "Its AUROC₂ in C1, at matched softmax probability",
                _column(parts, "c1", "residual_auroc2_matched"),
                **_around(0.5, rules["chance_margin"]),
            ),
        ),
    ]
    return [claim(*each, source="premise") for each in found]
