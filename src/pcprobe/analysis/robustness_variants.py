"""The choices that the robustness analysis varies. The first level of each is the registered one."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from pcprobe.confidence.readouts import READOUTS

DEFAULT_READOUTS = (
    *("max_probability", "probability_margin", "logit_margin", "entropy", "max_logit", "pnorm_logit"),
    *("fitted_temperature", "probe", "unsettled"),
)
"""Those that are varied unless the study lists its own. Stored tables have these rows, so it never grows."""
SHARE = "temperature share"


def level_of(readout: str) -> str:
    """A readout's name in the table."""
    return "settled" if readout == "probe" else readout


LEVELS = {
    "baseline": {name: each.title for name, each in READOUTS.items() if each.from_logits},
    "images": {"registered": "registered images", "other": "other images", "all": "all images"},
    "probe": {level_of(name): each.title for name, each in READOUTS.items() if not each.from_logits},
    "predictions": {"own": "own predictions", "softmax": "softmax's predictions"},
    "clamp": {"as_run": "clamps as run", "label": "true class in all", "prediction": "prediction in all"},
}
"""Choice → level → its name for readers."""
CHOICES = {
    "delta": ("baseline", "images", "probe", "predictions"),
    "softmax_auroc2": ("baseline", "images"),
    "probe_auroc2": ("images", "probe", "predictions"),
    "softmax_accuracy": ("images",),
    "probe_accuracy": ("images", "probe"),
    "movement": ("clamp",),
}
"""The choices that can change each measure."""


class Variant(NamedTuple):
    baseline: str = "max_probability"
    images: str = "registered"
    probe: str = "settled"
    predictions: str = "own"
    clamp: str = "as_run"

    @property
    def probe_readout(self) -> str:
        return "probe" if self.probe == "settled" else self.probe

    def changes(self, plan: "Variant") -> str:
        """How this differs from the plan's choices, in words."""
        levels = zip(self._fields, self, plan, strict=True)
        return ", ".join(LEVELS[choice][ours] for choice, ours, planned in levels if ours != planned)


def variants(plan: Variant, choices: Sequence[str], readouts: Sequence[str]) -> list[Variant]:
    """Every combination of the levels of `choices`, the plan's first. Only `readouts` are tried."""
    untried = {level_of(name) for name in READOUTS if name not in readouts}
    levels = []
    for choice in choices:
        planned = getattr(plan, choice)
        levels.append(
            [planned, *(each for each in LEVELS[choice] if each != planned and each not in untried)]
        )
    return [plan._replace(**dict(zip(choices, each, strict=True))) for each in product(*levels)]


def claim_name(hypothesis: str, supplementary: bool = False) -> str:
    return f"{hypothesis.upper()} supplement" if supplementary else hypothesis.upper()
