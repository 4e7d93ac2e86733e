"""A study of the probe: conditions × seeds, a calibration sweep and hypotheses."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from pcprobe.artefacts.job import Folder, Job
from pcprobe.errors import InputError
from pcprobe.study.analysis import Analysis
from pcprobe.study.base import BaseStudy
from pcprobe.study.protocol import (
    Architecture,
    Condition,
    Count,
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
TEST_IMAGES = {"cifar10": 10_000, "digits": 1200}
Sorted = AfterValidator(lambda values: tuple(sorted(values)))
Seeds = Annotated[tuple[Seed, ...], Distinct, Sorted]


class Data(Settings):
    source: Literal["cifar10", "digits"]
    train_images: Count | None = None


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
    data_dir: Path = Path("data")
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
        if self.evaluation.images > (available := TEST_IMAGES[self.data.source]):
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
            network=self.network,
            dynamics=condition.dynamics(condition.train_steps, self._alpha(name, alpha)),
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
            dynamics=condition.dynamics(condition.probe_steps, self._alpha(name, alpha)),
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
