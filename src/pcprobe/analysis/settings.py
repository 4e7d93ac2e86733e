"""Hypotheses and decision rules, as data."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from pcprobe.settings import Distinct, Name, Positive, Settings, Weight

Measure = Literal["delta", "movement", "softmax_accuracy", "probe_accuracy", "softmax_auroc2", "probe_auroc2"]
HypothesisName = Annotated[str, Field(pattern=r"^h\d{1,3}$")]


class Contrast(Settings):
    """A measure in one condition, alone or against the same seed of `reference`."""

    measure: Measure
    condition: Name
    reference: Name | None = None
    direction: Literal["greater", "less"]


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

    @model_validator(mode="after")
    def _ordered(self) -> "Analysis":
        if set(self.order) != set(self.hypotheses):
            raise ValueError(f"order must list exactly the hypotheses: {', '.join(self.hypotheses)}")
        for position, name in enumerate(self.order):
            for gate in set(self.hypotheses[name].gates) - set(self.order[:position]):
                raise ValueError(f"hypotheses.{name}.gates: {gate} must come before {name} in order")
        return self
