"""A study of the probe: conditions × seeds, a calibration sweep and hypotheses."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import Field, model_validator

from pcprobe.analysis.settings import Analysis
from pcprobe.files import read_json
from pcprobe.network.settings import ProbeSettings
from pcprobe.pipeline.job import Folder, Job
from pcprobe.settings import Count, Distinct, Name, Positive, Seeds, Settings, Sorted, Weight
from pcprobe.studies.networks.study import Evaluation, NetworkStudy, Run


class RegisteredEvaluation(Evaluation):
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


class Study(NetworkStudy):
    evaluation: RegisteredEvaluation
    analysis: Analysis
    calibration: Calibration | None = None
    temperature: Temperature | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        sweep = self.calibration
        if sweep and (shared := sorted(set(sweep.seeds) & set(self.seeds))):
            raise ValueError(f"calibration.seeds: {shared} are also among the main seeds")
        if len(self.calibrated) != bool(sweep):
            raise ValueError("calibration: it needs exactly one condition with `alpha_gen: calibrated`")
        if self.evaluation.registered_images > self.evaluation.images:
            raise ValueError("evaluation.registered_images: more than evaluation.images")
        for name, condition in self.conditions.items():
            if not condition.trains_generator:
                raise ValueError(f"conditions.{name}: with train_steps 0, the probe needs a decoder")
        named = {f"analysis.hypotheses.{name}": each for name, each in self.analysis.hypotheses.items()}
        extra = {f"{key}.supplementary": each.supplementary for key, each in named.items()}
        for key, part in (named | extra | {"temperature": self.temperature}).items():
            for field in ("condition", "reference", "match"):
                if (value := getattr(part, field, None)) and value not in self.conditions:
                    raise ValueError(f"{key}.{field}: there is no condition {value}")
        return self

    @property
    def run_count(self) -> int:
        sweep = self.calibration
        return super().run_count + (len(sweep.alphas) * len(sweep.seeds) if sweep else 0)

    @property
    def clamps(self) -> dict[str, str]:
        return {name: condition.movement_clamp for name, condition in self.conditions.items()}

    @property
    def calibrated(self) -> list[str]:
        return [name for name, condition in self.conditions.items() if condition.alpha_gen == "calibrated"]

    def calibration_runs(self) -> list[Run]:
        sweep = self.calibration
        return [
            Run(f"calibration/alpha-{alpha}/seed-{seed}", self.calibrated[0], seed, alpha)
            for alpha in (sweep.alphas if sweep else ())
            for seed in (sweep.seeds if sweep else ())
        ]

    def runs(self) -> list[Run]:
        return self.main_runs() + self.calibration_runs()

    def _alpha(self, name: str, alpha: float | None) -> float | None:
        """Without `alpha`, the calibrated condition has the preferred value."""
        if alpha is None and self.calibration and name in self.calibrated:
            return self.calibration.preferred
        return alpha

    def probes(self, run: Run) -> list[ProbeSettings]:
        images = self.evaluation.images if run.seed in self.seeds else self.evaluation.registered_images
        return [self.probe_settings(run.condition, images, run.alpha, run.seed)]

    def verdict_lines(self, folder: Folder) -> Iterator[tuple[str, str]]:
        from pcprobe.analysis.hypotheses import verdict_line

        for name in self.analysis.order:
            if (path := folder / f"reports/{name}.json").exists():
                yield name.upper(), verdict_line(read_json(path))

    def jobs(self, folder: Folder) -> list[Job]:
        from pcprobe.studies.probe.graph import jobs

        return jobs(self, folder)
