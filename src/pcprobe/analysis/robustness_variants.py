"""The choices that the robustness analysis varies. The first level of each is the registered one."""

from itertools import product
from typing import NamedTuple

LEVELS = {
    "baseline": {
        "max_probability": "largest probability",
        "probability_margin": "probability margin",
        "logit_margin": "logit margin",
        "entropy": "entropy",
        "max_logit": "largest logit",
        "pnorm_logit": "p-norm logit",
        "fitted_temperature": "fitted temperature",
    },
    "images": {"registered": "registered images", "other": "other images", "all": "all images"},
    "probe": {"settled": "settled probe", "unsettled": "unsettled probe"},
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
SCALE_FREE = ("logit_margin", "max_logit", "pnorm_logit", "fitted_temperature")
"""Baselines whose ranking is the same whatever the logits are divided by."""
SHARE = "temperature share"


class Variant(NamedTuple):
    baseline: str = "max_probability"
    images: str = "registered"
    probe: str = "settled"
    predictions: str = "own"
    clamp: str = "as_run"


def variants(measure: str, other_images: bool) -> list[Variant]:
    """Every combination, the registered one first. Without other images there is one image set."""
    choices = [choice for choice in CHOICES[measure] if other_images or choice != "images"]
    levels = product(*(LEVELS[choice] for choice in choices))
    return [Variant(**dict(zip(choices, each, strict=True))) for each in levels]


def claim_name(hypothesis: str, supplementary: bool = False) -> str:
    return hypothesis.upper() + " supplement" * supplementary
