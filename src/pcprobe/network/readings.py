"""What an evaluation reads besides the probe on clean images. docs/readouts.md and docs/shift.md say more."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from pcprobe.data.test_sets import CLEAN
from pcprobe.network.settings import Dynamics, ProbeSettings
from pcprobe.settings import Count, Distinct, Name, Positive, Seed, Settings, Sorted, Steps, Weight

Measurement = Literal[
    "decay_rate",
    "autocorrelation",
    "energy_variance",
    "unclamped_energy",
    "linearised_energy",
    "mahalanobis_distance",
    "neighbour_distance",
]
"""Columns that an evaluation has only on request. Readouts name them in their `needs`."""
LEAST_STEPS = 4
"""A shorter path has no shape to measure."""


def obstacle(measurement: str, dynamics: Dynamics) -> str | None:
    """Why a network with this probe does not have the measurement, if it does not."""
    if measurement in ("decay_rate", "autocorrelation", "energy_variance") and dynamics.steps < LEAST_STEPS:
        return f"it needs probe_steps of at least {LEAST_STEPS}"
    if measurement == "energy_variance" and dynamics.rule == "error_based":
        return "error-based PC settles without noise"
    if measurement == "unclamped_energy" and not dynamics.alpha_gen:
        return "without top-down errors, the unclamped energy is always zero"
    if measurement == "linearised_energy" and not (dynamics.tie_image and dynamics.loss == "squared_error"):
        return "it needs bottom-up errors from the image on, with squared error at the output"
    if measurement in ("mahalanobis_distance", "neighbour_distance") and not dynamics.has_logits:
        return "generative PC has no feedforward features"
    return None


class Grid(Settings):
    """The clean images are read at every combination of these, and of the condition's own values."""

    steps: Annotated[tuple[Steps, ...], Distinct, Sorted] | None = Field(default=None, max_length=50)
    """Other numbers of probe steps."""
    noise: Annotated[tuple[Weight, ...], Distinct, Sorted] | None = Field(default=None, max_length=50)
    """Other standard deviations of the probe's Langevin noise."""
    epochs: Annotated[tuple[Count, ...], Distinct, Sorted] | None = Field(default=None, max_length=50)
    """Earlier epochs. Training keeps the network after each, so adding one retrains."""


class Occasion(NamedTuple):
    """One reading of a network: on which images, after which epoch, and with what settling."""

    test_set: str
    epoch: int | None
    """None for the last."""
    steps: int
    noise: float

    def name(self, probe: Dynamics) -> str:
        """By how it differs from the main reading, which is named `clean`."""
        parts = [f"epoch {self.epoch}"] if self.epoch else []
        if self.steps != probe.steps:
            parts.append(f"steps {self.steps}")
        if self.noise != probe.noise:
            parts.append(f"noise {self.noise}")
        return ", ".join(parts) or self.test_set


class Readings(Settings):
    """The key `more` of an evaluation's settings."""

    measurements: tuple[Measurement, ...]
    """These are taken on each test set, but not on the grid."""
    variance_noise: Positive
    output: Literal["logits", "probabilities"]
    """Which of the two the network was trained to bring near a one-hot label."""
    test_sets: tuple[Name, ...]
    grid: Grid
    seed: Seed

    def occasions(self, probe: Dynamics) -> Iterator[Occasion]:
        """The main reading first."""
        for name in (CLEAN, *self.test_sets):
            yield Occasion(name, None, probe.steps, probe.noise)
        epochs = [None, *(self.grid.epochs or ())]
        noises = dict.fromkeys([probe.noise, *(self.grid.noise or ())])
        steps = dict.fromkeys([probe.steps, *(self.grid.steps or ())])
        for epoch, noise, count in list(product(epochs, noises, steps))[1:]:
            yield Occasion(CLEAN, epoch, count, noise)

    def probe_at(self, occasion: Occasion, main: ProbeSettings) -> ProbeSettings:
        dynamics = main.dynamics.model_copy(update={"steps": occasion.steps, "noise": occasion.noise})
        return main.model_copy(update={"dynamics": dynamics, "seed": self.seed})

    def passes(self, probe: Dynamics) -> dict[Occasion, list[Occasion]]:
        """Readings that differ only in their steps share the longest one's settling."""
        groups: dict[Any, list[Occasion]] = {}
        for each in self.occasions(probe):
            groups.setdefault((each.test_set, each.epoch, each.noise), []).append(each)
        return {max(group, key=lambda each: each.steps): group for group in groups.values()}
