"""The sections that only a study of the probe has."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from pcprobe.analysis.settings import ReadoutName
from pcprobe.network.readings import Grid
from pcprobe.settings import Count, Distinct, Name, Positive, Seeds, Settings, Sorted, Weight
from pcprobe.studies.networks.study import Evaluation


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
