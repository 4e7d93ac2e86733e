"""The keys of a study of the probe, and whether they fit together."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from pcprobe.analysis.settings import Analysis, ReadoutName
from pcprobe.data.test_sets import TestSet
from pcprobe.network.readings import Grid
from pcprobe.settings import Count, Distinct, Name, Positive, Seeds, Settings, Sorted, Weight
from pcprobe.studies.networks.study import Evaluation, NetworkStudy
from pcprobe.studies.probe.readings import faults_of_contrast, faults_of_test_sets

LEAST_TO_CHOOSE_ON = 50


class RegisteredEvaluation(Evaluation):
    registered_images: Count
    """How many of the first test images the hypotheses are tested on. By default, all that are evaluated."""
    scored_images: Count | None = None
    """To keep a bundle small: logits and confidences are kept and analysed for only the first so many images.
    Whether each prediction was right is kept for all."""
    rounded: bool = False
    """To keep a bundle small: logits and confidences are kept to 11 significant bits, about three digits."""
    readouts: Annotated[tuple[ReadoutName, ...], Distinct, Sorted] | Literal["all"] | None = None
    """Costlier readouts to measure although no hypothesis names them. See docs/readouts.md."""
    variance_noise: Positive = 0.01
    """The standard deviation of the Langevin noise under which `energy_variance` is measured."""
    grid: Grid | None = None
    """Also read each network at other numbers of probe steps, levels of noise and epochs."""

    @model_validator(mode="before")
    @classmethod
    def _registers_all_by_default(cls, values: Any) -> Any:
        if isinstance(values, dict) and "images" in values:
            return {"registered_images": values["images"]} | values
        return values

    @property
    def scored(self) -> int:
        return self.scored_images or self.images

    @property
    def tested(self) -> int | None:
        """The images that have only their accuracy reported, if those are more than the scored ones."""
        return self.images if self.scored_images else None


class Calibration(Settings):
    alphas: Annotated[tuple[Positive, ...], Distinct, Sorted] = Field(min_length=1)
    """The values of `alpha_gen` to try."""
    seeds: Seeds = Field(min_length=1)
    """Each value is trained with each of these. None may be among the study's own seeds."""
    accuracy_tolerance: Weight
    """A value is a candidate if its mean softmax accuracy is this close to the best: 0.01 is one point."""
    preferred: Positive
    """The candidate that is nearest to this, in log10, is selected."""


class Temperature(Settings):
    condition: Name
    """The condition whose logits are divided by a temperature."""
    match: Name
    """The condition whose mean logit norm they are brought to."""
    sweep: Annotated[tuple[Positive, ...], Distinct, Sorted] = Field(min_length=1)
    """Other temperatures to try."""


class Design(NetworkStudy):
    evaluation: RegisteredEvaluation
    """The test images that each trained network is read on, and which of them the hypotheses use."""
    test_sets: Annotated[Mapping[Name, TestSet], Field(max_length=100)] | None = None
    """Further images to read each network on: corrupted, unfamiliar or from elsewhere. See docs/shift.md."""
    analysis: Analysis = Analysis(significance=0.05, normality=0.05, order=(), hypotheses={})
    """The hypotheses, and the rules that decide them. Without it, the study only describes its runs."""
    calibration: Calibration | None = None
    """A sweep before the main runs, which selects `alpha_gen` for the one condition that has `calibrated`."""
    temperature: Temperature | None = None
    """A post hoc analysis of how much of the probe's gap to softmax goes when the logits are rescaled."""

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        sweep = self.calibration
        if sweep and (shared := sorted(set(sweep.seeds) & set(self.seeds))):
            raise ValueError(f"calibration.seeds: {shared} are also among the main seeds")
        if len(self.calibrated) != bool(sweep):
            raise ValueError("calibration: it needs exactly one condition with `alpha_gen: calibrated`")
        if self.evaluation.registered_images > self.evaluation.images:
            raise ValueError("evaluation.registered_images: more than evaluation.images")
        if not self.evaluation.registered_images <= self.evaluation.scored <= self.evaluation.images:
            raise ValueError("evaluation.scored_images: it must lie between registered_images and images")
        for name, condition in self.network_conditions.items():
            if not condition.trains_generator:
                raise ValueError(f"conditions.{name}: with train_steps 0, the probe needs a decoder")
        named = {f"analysis.hypotheses.{name}": each for name, each in self.analysis.hypotheses.items()}
        extra = {f"{key}.supplementary": each.supplementary for key, each in named.items()}
        for key, part in (named | extra | {"temperature": self.temperature}).items():
            for field in ("condition", "reference", "against_condition", "match"):
                if (value := getattr(part, field, None)) and value not in self.conditions:
                    raise ValueError(f"{key}.{field}: there is no condition {value}")
        spare = self.evaluation.scored - self.evaluation.registered_images
        if spare < LEAST_TO_CHOOSE_ON and any(
            each.readout == "best_baseline" for each in self.analysis.scores
        ):
            raise ValueError(
                f"evaluation: best_baseline is chosen on images that are not registered, so images must "
                f"exceed registered_images by at least {LEAST_TO_CHOOSE_ON}"
            )
        return self

    @model_validator(mode="after")
    def _asks_no_softmax_without_logits(self) -> Self:
        needing = [self.temperature.condition, self.temperature.match] if self.temperature else []
        for claim in self.analysis.claims:
            contrast = claim.contrast
            if contrast.measure in ("delta", "softmax_accuracy", "softmax_auroc2"):
                needing += contrast.conditions
        for name in needing:
            if name in self.network_conditions and not self.condition(name).has_logits:
                raise ValueError(
                    f"conditions.{name}: its rule has no logits, so nothing can measure its softmax"
                )
        return self

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        test_sets, networks = self.test_sets or {}, self.network_conditions
        for fault in faults_of_test_sets(test_sets, self.data):
            raise ValueError(fault)
        for claim in self.analysis.claims:
            for fault in faults_of_contrast(claim.contrast, test_sets, networks):
                raise ValueError(f"analysis.hypotheses.{claim.key}: {fault}")
        grid = self.evaluation.grid or Grid()
        if any(grid.noise or ()) and any(each.rule == "error_based" for each in networks.values()):
            raise ValueError("evaluation.grid.noise: error-based PC settles without noise")
        if grid.epochs and not any(self.kept_epochs(name) == grid.epochs for name in networks):
            raise ValueError("evaluation.grid.epochs: they must come before the last, which is always read")
        return self

    def kept_epochs(self, name: str) -> tuple[int, ...]:
        """Those of the grid's that come before this condition's last."""
        assert self.training
        last, grid = self.condition(name).training(self.training).epochs, self.evaluation.grid or Grid()
        return tuple(epoch for epoch in grid.epochs or () if epoch < last)

    @property
    def calibrated(self) -> list[str]:
        return [
            name for name, condition in self.network_conditions.items() if condition.alpha_gen == "calibrated"
        ]
