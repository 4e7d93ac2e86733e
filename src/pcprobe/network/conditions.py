"""A condition: one way to train and probe a network. A study compares several."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import model_validator

from pcprobe.errors import InputError
from pcprobe.network.architectures import Architecture
from pcprobe.network.settings import Decoder, Dynamics, Form, Nudging, Readout, Scaling, Training
from pcprobe.settings import Coherent, Count, Positive, Steps, Weight

_SUMMED = {"reduction": "sum", "readout": "none", "decoder": None, "train_samples": 1}
_UPWARD = _SUMMED | {"alpha_gen": 0, "tie_image": True, "reconstruct_image": False, "contrastive": None}
IMPLIED: dict[str, dict[str, Any]] = {
    "papers": {"loss": "squared_error", "nudging": None},
    "discriminative": _UPWARD,
    "incremental": _UPWARD | {"train_noise": 0},
    "error_based": _UPWARD | {"train_noise": 0, "probe_noise": 0},
    "backpropagation": _UPWARD | {"train_steps": 0, "nudging": None},
    "bidirectional": _SUMMED | {"tie_image": True, "reconstruct_image": True, "nudging": None},
    "generative": _SUMMED
    | {"alpha_disc": 0, "reconstruct_image": True, "nudging": None, "loss": "squared_error"}
    | {"probe_cross_entropy": False, "movement_clamp": "label"},
}
"""The keys that each rule fixes."""
DEFAULTS: dict[str, dict[str, Any]] = {
    "papers": {"alpha_gen": 1, "alpha_disc": 0, "readout": "cross_entropy"},
    "generative": {"alpha_gen": 1},
}
"""Where a rule's defaults differ from the others'."""


class Condition(Form, Coherent):
    description: str | None = None
    """A sentence on this condition, for the page. It is no part of the registered plan."""
    alpha_gen: Weight | Literal["calibrated"]
    """The weight of the top-down errors. If left out, 1 for the rules `papers` and `generative`."""
    readout: Readout
    """The rule `papers` adds this loss on the logits. If left out, cross-entropy."""
    scaling: Scaling
    """`symmetric`, if left out, puts pixels in [−1, 1]. `own` standardises them by the training images'
    statistics, and `standardised` by CIFAR-10's."""
    train_steps: Steps
    """Settling steps for each training batch. With 0, training is plain backpropagation. The rule
    `backpropagation` sets it."""
    probe_steps: Steps
    """Settling steps for each class of the probe. If left out, `train_steps`."""
    train_noise: Weight = 0
    """The standard deviation of Langevin noise at each settling step of training."""
    probe_noise: Weight = 0
    """The standard deviation of that noise in the probe."""
    train_samples: Count = 1
    """The weights learn from so many of the last settling states."""
    probe_cross_entropy: bool = False
    """Add the logits' cross-entropy with each class to its energy."""
    nudging: Nudging | None = None
    """Clamp the output only part of the way to the label."""
    contrastive: Positive | None = None
    """The weight of a further loss: the cross-entropy of the K negative settled energies with the label."""
    epochs: Count | None = None
    """In place of `training.epochs`."""
    learning_rate: Positive | None = None
    """In place of `training.learning_rate`."""
    weight_decay: Weight | None = None
    """In place of `training.weight_decay`."""
    decoder: Decoder | None = None
    """A second stage, which trains the top-down maps alone."""
    network: Architecture | None = None
    """In place of the study's `network`."""
    movement_clamp: Literal["label", "prediction"]
    """Movement is reported with the label clamped (if left out), or softmax's prediction."""

    @model_validator(mode="before")
    @classmethod
    def _filled_in(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        rule = str(given.get("rule", "papers"))
        common = {"alpha_disc": 1, "momentum": 0, "scaling": "symmetric", "movement_clamp": "label"}
        # An unknown rule is then the only fault reported.
        values = common | DEFAULTS.get(rule, {}) | IMPLIED.get(rule, _UPWARD) | given
        values.setdefault("probe_steps", values.get("train_steps", 0))
        if values.get("train_steps") == values["probe_steps"] == 0:
            values.setdefault("step_size", 1)
        return values

    def _faults(self) -> Iterator[str]:
        for key, value in IMPLIED[self.rule].items():
            if getattr(self, key) != value:
                yield f"{key} cannot be changed under the rule {self.rule}; leave it out"
        for weight in ("alpha_gen", "alpha_disc"):
            optional = weight in IMPLIED[self.rule] or (self.rule, weight) == ("papers", "alpha_disc")
            if getattr(self, weight) == 0 and not optional:
                yield f"the rule {self.rule} needs an {weight} above 0"
        if self.tie_image and self.alpha_disc == 0:
            yield "tie_image is a term of E_disc, so it needs an alpha_disc above 0"
        if self.rule == "papers":
            if self.readout == "none" and self.alpha_disc == 0:
                yield "with readout none and alpha_disc 0, nothing trains the logits"
            if not self.train_steps and self.alpha_disc:
                yield "train_steps 0 is backpropagation, which needs an alpha_disc of 0"
        elif self.rule != "backpropagation" and not self.train_steps:
            yield f"the rule {self.rule} needs train_steps above 0"
        for key, steps in (
            ("train_noise", "train_steps"),
            ("probe_noise", "probe_steps"),
            ("contrastive", "train_steps"),
        ):
            if getattr(self, key) and not getattr(self, steps):
                yield f"{key} needs {steps} above 0"
        if self.train_samples > max(self.train_steps, 1):
            yield "train_samples is more than train_steps"

    @property
    def trains_generator(self) -> bool:
        """Whether the maps that the probe reads are trained."""
        return bool(self.train_steps or self.decoder or self.alpha_disc)

    @property
    def has_logits(self) -> bool:
        return self.rule != "generative"

    @property
    def code_files(self) -> tuple[Path, ...]:
        """The user's files that count as this condition's code."""
        return self.network.code_files if self.network else ()

    def training(self, shared: Training) -> Training:
        """The study's `training`, with what this condition has in its place."""
        own = self.model_dump(include={"epochs", "learning_rate", "weight_decay"}, exclude_none=True)
        return shared.model_copy(update=own)

    def training_dynamics(self, alpha_gen: float | None) -> Dynamics:
        descent = {"steps": self.train_steps, "noise": self.train_noise, "samples": self.train_samples}
        return self._dynamics(alpha_gen, nudging=self.nudging, contrastive=self.contrastive, **descent)

    def probe_dynamics(self, alpha_gen: float | None) -> Dynamics:
        return self._dynamics(alpha_gen, steps=self.probe_steps, noise=self.probe_noise)

    def _dynamics(self, alpha_gen: float | None, **more: Any) -> Dynamics:
        if alpha_gen is not None and bool(alpha_gen) != bool(self.alpha_gen):
            raise InputError(f"the rule {self.rule} cannot have an alpha_gen of {alpha_gen:g}")
        alpha = self.alpha_gen if alpha_gen is None else alpha_gen
        form = self.model_dump(include=set(Form.model_fields))
        return Dynamics.model_validate(form | more | {"alpha_gen": alpha})
