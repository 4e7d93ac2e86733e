"""A study of the probe: conditions × seeds, a calibration sweep and hypotheses."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from pcprobe.artefacts.job import Folder, Job
from pcprobe.errors import InputError
from pcprobe.study.analysis import Analysis
from pcprobe.study.base import BaseStudy
from pcprobe.study.own_files import MAX_IMAGES, fingerprint
from pcprobe.study.protocol import (
    Architecture,
    Condition,
    Count,
    Device,
    Distinct,
    Name,
    Positive,
    ProbeSettings,
    RunSettings,
    Seed,
    Settings,
    Solver,
    Training,
    Weight,
)

MAX_RUNS = 3000
TEST_IMAGES = {
    "cifar10": 10_000,
    "cifar100": 10_000,
    "digits": 1200,
    "fashion-mnist": 10_000,
    "mnist": 10_000,
}
OWN_SOURCES = ("folder", "npz")
Sorted = AfterValidator(lambda values: tuple(sorted(values)))
Seeds = Annotated[tuple[Seed, ...], Distinct, Sorted]


class Data(Settings):
    source: Literal["cifar10", "cifar100", "digits", "fashion-mnist", "mnist", "folder", "npz"]
    train_images: Count | None = None
    test_share: Positive = Field(0.2, lt=1)
    sha256: str | None = None
    """Of a user's files. It is filled in when the study is loaded, so the plan covers the data."""


class Evaluation(Settings):
    images: Count
    registered_images: Count


class Calibration(Settings):
    alphas: Annotated[tuple[Positive, ...], Distinct, Sorted] = Field(min_length=1)
    seeds: Seeds = Field(min_length=1)
    accuracy_tolerance: Weight
    preferred: Positive


class Temperature(Settings):
    condition: Name
    match: Name
    sweep: Annotated[tuple[Positive, ...], Distinct, Sorted] = Field(min_length=1)


class Study(BaseStudy):
    data: Data
    data_dir: Annotated[Path, AfterValidator(Path.expanduser)] = Path("data")
    device: Device = "cpu"
    network: Architecture
    training: Training
    conditions: dict[Name, Condition] = Field(min_length=1)
    seeds: Seeds = Field(min_length=3)
    evaluation: Evaluation
    solver: Solver
    analysis: Analysis
    calibration: Calibration | None = None
    temperature: Temperature | None = None

    @model_validator(mode="after")
    def _consistent(self) -> "Study":
        sweep = self.calibration
        if sweep and (shared := sorted(set(sweep.seeds) & set(self.seeds))):
            raise ValueError(f"calibration.seeds: {shared} are also among the main seeds")
        if len(self.calibrated) != bool(sweep):
            raise ValueError("calibration: it needs exactly one condition with `alpha_gen: calibrated`")
        if self.evaluation.registered_images > self.evaluation.images:
            raise ValueError("evaluation.registered_images: more than evaluation.images")
        if self.evaluation.images > (available := TEST_IMAGES.get(self.data.source, MAX_IMAGES)):
            raise ValueError(f"evaluation.images: {self.data.source} has only {available} test images")
        runs = len(self.seeds) * len(self.conditions) + (len(sweep.alphas) * len(sweep.seeds) if sweep else 0)
        if runs > MAX_RUNS:
            raise ValueError(f"seeds: {runs} runs are more than the limit of {MAX_RUNS}")
        named = {f"analysis.hypotheses.{name}": each for name, each in self.analysis.hypotheses.items()}
        extra = {f"{key}.supplementary": each.supplementary for key, each in named.items()}
        for key, part in (named | extra | {"temperature": self.temperature}).items():
            for field in ("condition", "reference", "match"):
                if (value := getattr(part, field, None)) and value not in self.conditions:
                    raise ValueError(f"{key}.{field}: there is no condition {value}")
        return self

    def with_files(self) -> "Study":
        if self.data.source not in OWN_SOURCES:
            return self
        found = fingerprint(self.data.source, self.data_dir)
        if self.data.sha256 not in (None, found):
            raise InputError(f"data.sha256: that of {self.data_dir} is {found}")
        return self.model_copy(update={"data": self.data.model_copy(update={"sha256": found})})

    @property
    def compute(self) -> dict[str, int | str]:
        """The options of a job that runs a network."""
        return {"threads": self.threads, "device": self.device}

    @property
    def clamps(self) -> dict[str, str]:
        return {name: condition.movement_clamp for name, condition in self.conditions.items()}

    @property
    def calibrated(self) -> list[str]:
        return [name for name, condition in self.conditions.items() if condition.alpha_gen == "calibrated"]

    def condition(self, name: str) -> Condition:
        if name not in self.conditions:
            raise InputError(
                f"there is no condition {name}; study {self.name} has {', '.join(self.conditions)}"
            )
        return self.conditions[name]

    def _alpha(self, name: str, alpha: float | None) -> float | None:
        return (
            self.calibration.preferred
            if alpha is None and self.calibration and name in self.calibrated
            else alpha
        )

    def run_settings(self, name: str, seed: int, alpha: float | None = None) -> RunSettings:
        """Without `alpha`, the calibrated condition has the preferred value."""
        condition = self.condition(name)
        return RunSettings(
            seed=seed,
            network=condition.network or self.network,
            dynamics=condition.dynamics(
                condition.train_steps, condition.train_noise, self._alpha(name, alpha)
            ),
            readout=condition.readout,
            scaling=condition.scaling,
            training=self.training,
            solver=self.solver.name,
            check_images=self.solver.check_images,
            gradient_tolerance=self.solver.gradient_tolerance,
        )

    def probe_settings(self, name: str, images: int | None, alpha: float | None = None) -> ProbeSettings:
        condition = self.condition(name)
        return ProbeSettings(
            dynamics=condition.dynamics(
                condition.probe_steps, condition.probe_noise, self._alpha(name, alpha)
            ),
            scaling=condition.scaling,
            images=images,
            solver=self.solver.name,
            check_images=self.solver.check_images,
            energy_tolerance=self.solver.energy_tolerance,
            movement_tolerance=self.solver.movement_tolerance,
        )

    def jobs(self, folder: Folder) -> list[Job]:
        from pcprobe.study.graph import jobs

        return jobs(self, folder)
