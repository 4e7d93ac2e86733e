"""The choices that the robustness analysis varies. The first level of each is the registered one."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from pydantic import ValidationError

from pcprobe.analysis.settings import Contrast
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


def readout_of(level: str) -> str:
    return "probe" if level == "settled" else level


LEVELS = {
    "baseline": {name: each.title for name, each in READOUTS.items() if each.from_logits},
    "images": {"registered": "registered images", "other": "other images", "all": "all images"},
    "probe": {level_of(name): each.title for name, each in READOUTS.items() if not each.from_logits},
    "predictions": {"own": "own predictions", "softmax": "softmax's predictions"},
    "clamp": {"as_run": "clamps as run", "label": "true class in all", "prediction": "prediction in all"},
}
"""Choice → level → its name for readers."""
IN_READOUTS = {
    "delta": {"measure": "auroc2", "readout": "probe", "against": "max_probability", "predictions": "own"},
    "softmax_auroc2": {"measure": "auroc2", "readout": "max_probability"},
    "probe_auroc2": {"measure": "auroc2", "readout": "probe"},
    "softmax_accuracy": {"measure": "accuracy", "readout": "max_probability"},
    "probe_accuracy": {"measure": "accuracy", "readout": "probe"},
}
"""The paper's measures, as metrics of readouts."""


class Variant(NamedTuple):
    baseline: str = "max_probability"
    images: str = "registered"
    probe: str = "settled"
    predictions: str = "own"
    clamp: str = "as_run"

    def changes(self, plan: "Variant") -> str:
        """How this differs from the plan's choices, in words."""
        levels = zip(self._fields, self, plan, strict=True)
        return ", ".join(LEVELS[choice][ours] for choice, ours, planned in levels if ours != planned)


class Choices:
    """What can be varied in one contrast."""

    def __init__(self, contrast: Contrast) -> None:
        self.contrast = contrast.model_copy(update=IN_READOUTS.get(contrast.measure))
        named = {
            key: name for key in ("readout", "against", "adds_to") if (name := getattr(self.contrast, key))
        }
        of_logits = [key for key, name in named.items() if READOUTS[name].from_logits]
        others = [key for key in named if key not in of_logits]
        self.keys = {}
        """The key of the contrast that each choice sets."""
        if of_logits and self.contrast.measure != "accuracy":
            self.keys["baseline"] = of_logits[-1]
        if others:
            self.keys["probe"] = others[0]
        planned = {choice: level_of(named[key]) for choice, key in self.keys.items()}
        predict_alike = all(READOUTS[name].predicts_as_softmax for name in named.values())
        if not (predict_alike or contrast.adds_to or self.contrast.measure in ("accuracy", "nll")):
            self.keys["predictions"] = "predictions"
            planned["predictions"] = contrast.predictions or "own"
        self.plan = Variant(**planned)
        varied = set() if contrast.is_about_training else {*self.keys, "images" if named else "clamp"}
        self.names = [choice for choice in Variant._fields if choice in varied]

    def _levels(self, choice: str, tried: set[str]) -> list[str]:
        planned = getattr(self.plan, choice)
        return [planned, *(level for level in LEVELS[choice] if level != planned and level in tried)]

    def variants(self, readouts: Sequence[str], other_images: bool) -> Iterator[tuple[Variant, Contrast]]:
        """Every combination of levels, the plan's first, each with the contrast that it makes."""
        tried = {*map(level_of, readouts), *LEVELS["predictions"], *LEVELS["clamp"]}
        if other_images:
            tried |= set(LEVELS["images"])
        for levels in product(*(self._levels(choice, tried) for choice in self.names)):
            chosen = dict(zip(self.names, levels, strict=True))
            keys = {key: readout_of(chosen[choice]) for choice, key in self.keys.items()}
            try:
                contrast = self.contrast.model_validate(dict(self.contrast) | keys)
            except ValidationError:  # Such as a readout against itself, or the ECE of one that only ranks.
                continue
            yield self.plan._replace(**chosen), contrast
