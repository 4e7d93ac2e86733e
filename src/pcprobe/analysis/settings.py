"""Hypotheses and decision rules, as data. docs/hypotheses.md has examples."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from pcprobe.settings import Coherent, Distinct, Name, Positive, Settings, Weight

if TYPE_CHECKING:
    from pcprobe.confidence.readouts.base import Readout

Measure = Literal["delta", "movement", "softmax_accuracy", "probe_accuracy", "softmax_auroc2", "probe_auroc2"]
"""The paper's measures. Each is a column of every summary."""
TrainingMeasure = Literal["upper_movement", "gradient_cosine"]
"""How far a run's last epoch was from backpropagation. They come from its history."""
LevelMetric = Literal["fpr_at_tpr", "risk_at_coverage", "coverage_at_risk"]
ProbabilityMetric = Literal["ece", "brier", "nll"]
Metric = Literal["accuracy", "auroc2", "aurc", "augrc", "unfamiliar_auroc", LevelMetric, ProbabilityMetric]
UNFAMILIAR_METRICS = ("unfamiliar_auroc", "fpr_at_tpr")
"""Those that say how well clean images are told from unfamiliar ones."""
HypothesisName = Annotated[str, Field(pattern=r"^h\d{1,3}$")]


def _readout(name: str) -> "Readout":
    from pcprobe.confidence.readouts import READOUTS  # Only a study that names a readout waits for NumPy.

    if name not in READOUTS:
        raise ValueError(f"there is no readout {name}; there are {', '.join(READOUTS)}")
    return READOUTS[name]


ReadoutName = Annotated[str, AfterValidator(lambda name: _readout(name).name)]


class Score(NamedTuple):
    """A metric of a readout: one number per run."""

    readout: str
    metric: str
    predictions: str = "own"
    at: float | None = None
    added_to: str | None = None
    """If set, what is scored is the readout combined with this one."""
    test_set: str | None = None

    @property
    def column(self) -> str:
        """Its name in the summary, such as `probe_auroc2` or `entropy_risk_at_coverage_0.8`."""
        parts = [f"{self.added_to}_with_{self.readout}" if self.added_to else self.readout, self.metric]
        if self.at is not None:
            parts.append(str(self.at))
        if self.predictions == "softmax":
            parts.append("at_softmax")
        if self.test_set:
            parts.append(f"on_{self.test_set}")
        return "_".join(parts)

    @property
    def of_probabilities(self) -> bool:
        return self.metric in get_args(ProbabilityMetric)


class Contrast(Coherent):
    """A number for each seed, and what is claimed about its mean."""

    measure: Literal[Measure, TrainingMeasure, Metric]
    """A metric of `readout`; or one of the paper's measures, such as `delta`, which name their readouts."""
    condition: Name
    """The condition that is measured."""
    reference: Name | None = None
    """A second condition. Its value, for the same seed, is subtracted."""
    direction: Literal["greater", "less", "two-sided", "equivalent"]
    """The claim: the mean is above `null_value`, below it, different from it, or within `margin` of it."""
    readout: ReadoutName | None = None
    """The readout whose metric is taken."""
    against: ReadoutName | None = None
    """A second readout, whose metric is subtracted."""
    against_condition: Name | None = None
    """The condition that `against` is read in, if that is another."""
    adds_to: ReadoutName | None = None
    """A baseline. The number is then the metric of the two combined, on held-out images, minus its own."""
    predictions: Literal["own", "softmax"] | None = None
    """Whether each readout is scored on its own predictions, or both on softmax's. `against` needs it."""
    test_set: Name | None = None
    """One of the study's `test_sets`, in place of the clean images."""
    at: Annotated[Weight, Field(le=1)] | None = None
    """The level of `fpr_at_tpr`, `risk_at_coverage` or `coverage_at_risk`, such as 0.95."""
    null_value: float | None = None
    """What the mean is tested against, if not zero."""
    margin: Positive | None = None
    """For `direction: equivalent`: the smallest difference that would matter."""

    def _faults(self) -> Iterator[str]:
        if (self.direction == "equivalent") != bool(self.margin):
            yield "`direction: equivalent` needs a margin, and no other direction takes one"
        if self.reference == self.condition:
            yield "reference and condition are the same"
        if self.measure not in get_args(Metric):
            for key in (
                "readout",
                "against",
                "against_condition",
                "adds_to",
                "predictions",
                "test_set",
                "at",
            ):
                if getattr(self, key) is not None:
                    yield f"measure {self.measure} takes no {key}; use a metric, such as auroc2"
            return
        if not self.readout:
            yield f"measure {self.measure} needs a readout, such as `readout: probe`"
        if self.measure in get_args(LevelMetric) and self.at is None:
            yield f"measure {self.measure} needs a level, such as `at: 0.8`"
        if self.measure not in get_args(LevelMetric) and self.at is not None:
            yield f"measure {self.measure} has no level, so it takes no `at`"
        if self.against and not self.predictions:
            yield "say whose predictions are scored: `predictions: own`, or `softmax` for the same in both"
        if self.against_condition and (self.reference or not self.against):
            yield "against_condition needs `against`, and cannot be used with a reference"
        if self.readout in (self.against, self.adds_to) and len(set(self.conditions)) == 1:
            yield f"readout {self.readout} is compared with itself"
        if self.readout in (self.against, self.adds_to) and self.reference:
            yield f"to compare {self.readout} between two conditions, name it once, as the readout"
        if self.adds_to and (self.against or self.predictions == "own"):
            yield "adds_to scores both readouts on softmax's predictions, and cannot be used with `against`"
        if self.adds_to and self.measure in ("accuracy", *get_args(ProbabilityMetric)):
            yield f"a combination only ranks the predictions, so adds_to cannot use {self.measure}"
        for score in self.scores:
            if score.of_probabilities and not _readout(score.readout).stated_logits:
                yield f"{self.measure} needs probabilities, and readout {score.readout} states none"

    @property
    def conditions(self) -> list[str]:
        return [name for name in (self.condition, self.reference, self.against_condition) if name]

    @property
    def is_about_training(self) -> bool:
        return self.measure in get_args(TrainingMeasure)

    @property
    def readouts(self) -> Iterator[tuple[str, str]]:
        """Each readout that it names, with each condition that it is read in."""
        for condition in filter(None, (self.condition, self.reference)):
            yield from ((score.readout, where) for score, where in self.terms(condition))

    @property
    def null(self) -> float:
        return self.null_value or 0.0

    @property
    def scores(self) -> list[Score]:
        """The readout's score, and then any that is subtracted from it. The paper's measures have none."""
        if not self.readout:
            return []
        predictions = "softmax" if self.adds_to else self.predictions or "own"
        first = Score(self.readout, self.measure, predictions, self.at, self.adds_to, self.test_set)
        second = self.against or self.adds_to
        return [first, first._replace(readout=second, added_to=None)] if second else [first]

    def terms(self, condition: str) -> list[tuple[Score, str]]:
        """Each of `scores` with the condition that it is read in, for `condition` or for the reference."""
        return list(zip(self.scores, (condition, self.against_condition or condition), strict=False))


class Baseline(Settings):
    """When softmax in `condition` is too weak a baseline, compared with `reference`, to be diagnostic."""

    probe_accuracy_lead: Weight
    """The most by which the probe's accuracy may exceed softmax's."""
    softmax_auroc2_lag: Weight
    """The most by which softmax's AUROC₂ may trail the reference's."""
    accuracy_flag: Weight
    """A condition whose softmax accuracy is further than this from the reference's is flagged."""


class Hypothesis(Contrast):
    role: str
    """A few words on what it is for, such as `primary`."""
    ratio_threshold: Positive | None = None
    """If set, there is no test: condition / reference must pass this in every seed."""
    exploratory: bool = False
    """If true, it and its supplement are tested, but get no verdict."""
    gates: dict[HypothesisName, str] = Field(default_factory=dict)
    """What follows for this hypothesis if another is not confirmed."""
    baseline: Baseline | None = None
    """A check that softmax is a strong enough baseline. It qualifies the verdict, and never changes it."""
    supplementary: Contrast | None = None
    """A second test that is reported with this one."""

    @model_validator(mode="after")
    def _has_reference(self) -> Self:
        if (self.ratio_threshold or self.baseline) and not self.reference:
            raise ValueError("ratio_threshold and baseline need a reference condition")
        if self.ratio_threshold and (self.direction not in ("greater", "less") or self.null):
            raise ValueError("ratio_threshold needs `direction: greater` or `less`, and takes no null_value")
        return self


class Claim(NamedTuple):
    """A hypothesis, or its supplementary test."""

    hypothesis: str
    contrast: Contrast
    supplementary: bool
    exploratory: bool

    @property
    def name(self) -> str:
        return claim_name(self.hypothesis, self.supplementary)

    @property
    def key(self) -> str:
        """Its name in options and in JSON."""
        return f"{self.hypothesis}.supplementary" if self.supplementary else self.hypothesis


def claim_name(hypothesis: str, supplementary: bool = False) -> str:
    return f"{hypothesis.upper()} supplement" if supplementary else hypothesis.upper()


def ratio_threshold(contrast: Contrast) -> float | None:
    return contrast.ratio_threshold if isinstance(contrast, Hypothesis) else None


class Analysis(Settings):
    significance: Positive = Field(lt=1)
    """A hypothesis is confirmed if its p, after any correction, is below this."""
    normality: Weight = Field(lt=1)
    """Wilcoxon decides, in place of the t-test, if Shapiro–Wilk's p is below this."""
    order: Annotated[tuple[HypothesisName, ...], Distinct]
    """The order in which the hypotheses are decided and shown. A gate comes before what it qualifies."""
    hypotheses: dict[HypothesisName, Hypothesis]
    """Named h1, h2 and so on."""
    correction: Literal["none", "holm"] = "none"
    """`holm` keeps the chance of any false confirmation, over all the tests, within `significance`."""
    robustness_readouts: Annotated[tuple[ReadoutName, ...], Distinct, Field(min_length=1)] | None = None
    """The readouts that the robustness analysis tries. By default, seven softmax scores and two probes."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if set(self.order) != set(self.hypotheses):
            raise ValueError(f"order must list exactly the hypotheses: {', '.join(self.hypotheses)}")
        for position, name in enumerate(self.order):
            for gate in set(self.hypotheses[name].gates) - set(self.order[:position]):
                raise ValueError(f"hypotheses.{name}.gates: {gate} must come before {name} in order")
        return self

    @property
    def claims(self) -> list[Claim]:
        """In the plan's order, each supplement after its hypothesis."""
        found = []
        for name in self.order:
            hypothesis = self.hypotheses[name]
            found.append(Claim(name, hypothesis, False, hypothesis.exploratory))
            if hypothesis.supplementary:
                found.append(Claim(name, hypothesis.supplementary, True, hypothesis.exploratory))
        return found

    @property
    def corrected(self) -> list[Claim]:
        """The claims whose p's are corrected together: all whose verdict a p decides."""
        if self.correction != "holm":
            return []
        return [each for each in self.claims if not each.exploratory and not ratio_threshold(each.contrast)]

    @property
    def scores(self) -> list[Score]:
        """What the summary must hold for these hypotheses, besides the paper's measures."""
        return list(dict.fromkeys(score for claim in self.claims for score in claim.contrast.scores))
