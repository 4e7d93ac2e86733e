"""Hypotheses and decision rules, as data."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from pcprobe.settings import Distinct, Name, Positive, Settings, Weight

Measure = Literal["delta", "movement", "softmax_accuracy", "probe_accuracy", "softmax_auroc2", "probe_auroc2"]
HypothesisName = Annotated[str, Field(pattern=r"^h\d{1,3}$")]


def _registered(name: str) -> str:
    from pcprobe.confidence.readouts import READOUTS  # Only a study that names a readout waits for NumPy.

    if name not in READOUTS:
        raise ValueError(f"there is no readout {name}; there are {', '.join(READOUTS)}")
    return name


ReadoutName = Annotated[str, AfterValidator(_registered)]


class Contrast(Settings):
    """A measure in one condition, alone or against the same seed of `reference`."""

    measure: Measure
    condition: Name
    reference: Name | None = None
    direction: Literal["greater", "less"]

    @property
    def conditions(self) -> list[str]:
        return [self.condition, self.reference] if self.reference else [self.condition]


class Baseline(Settings):
    """When softmax in `condition` is too weak a baseline, compared with `reference`, to be diagnostic."""

    probe_accuracy_lead: Weight
    softmax_auroc2_lag: Weight
    accuracy_flag: Weight


class Hypothesis(Contrast):
    role: str
    ratio_threshold: Positive | None = None
    """If set, there is no test: condition / reference must pass this in every seed."""
    exploratory: bool = False
    gates: dict[HypothesisName, str] = Field(default_factory=dict)
    """What follows for this hypothesis if another is not confirmed."""
    baseline: Baseline | None = None
    supplementary: Contrast | None = None

    @model_validator(mode="after")
    def _has_reference(self) -> "Hypothesis":
        if (self.ratio_threshold or self.baseline) and not self.reference:
            raise ValueError("ratio_threshold and baseline need a reference condition")
        if self.reference == self.condition:
            raise ValueError("reference and condition are the same")
        return self


class Analysis(Settings):
    significance: Positive = Field(lt=1)
    normality: Weight = Field(lt=1)
    """Wilcoxon decides, in place of the t-test, if Shapiro–Wilk's p is below this."""
    order: Annotated[tuple[HypothesisName, ...], Distinct]
    hypotheses: dict[HypothesisName, Hypothesis]
    robustness_readouts: Annotated[tuple[ReadoutName, ...], Distinct, Field(min_length=1)] | None = None
    """The readouts that the robustness analysis tries. By default, seven softmax scores and two probes."""

    @model_validator(mode="after")
    def _ordered(self) -> "Analysis":
        if set(self.order) != set(self.hypotheses):
            raise ValueError(f"order must list exactly the hypotheses: {', '.join(self.hypotheses)}")
        for position, name in enumerate(self.order):
            for gate in set(self.hypotheses[name].gates) - set(self.order[:position]):
                raise ValueError(f"hypotheses.{name}.gates: {gate} must come before {name} in order")
        return self
