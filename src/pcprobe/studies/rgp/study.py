"""The settings of a study of kind `rgp`. Values live in config/studies/."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from pcprobe.files import read_json
from pcprobe.pipeline.job import Folder
from pcprobe.pipeline.study import BaseStudy, Run
from pcprobe.rgp.settings import LIMITS, Depth, Rho, Slope, Spike, Width
from pcprobe.rgp.settings import Settings as Estimator
from pcprobe.settings import Count, Distinct, Name, Positive, Seed, Settings

VERDICTS = "reports/verdicts.json"

Rows = Annotated[int, Field(ge=8, le=LIMITS["rows"])]
Sizes = Annotated[tuple[Rows, ...], Field(min_length=2), Distinct]
Problem = Literal["sine", "bump", "softplus", "bowl", "diabetes"]


class Fitted(Settings):
    estimator: Estimator


class HeldOut(Fitted):
    problems: Annotated[tuple[Problem, ...], Field(min_length=1), Distinct]
    rows: Rows
    test_rows: Rows


class Prior(Settings):
    rho: Rho
    slope_scale: Slope
    depths: Annotated[tuple[Depth, ...], Field(min_length=1), Distinct]


class ByDepth(HeldOut):
    priors: dict[Name, Prior] = Field(min_length=1)


class Peers(HeldOut):
    deep_gp_steps: Count
    gp_restarts: int = Field(ge=0)


class Planted(Fitted):
    rows: Rows
    terms: Annotated[tuple[Annotated[int, Field(ge=1, le=20)], ...], Field(min_length=2), Distinct]


class Collapse(Settings):
    depth: Depth
    widths: Annotated[tuple[Width, ...], Field(min_length=1), Distinct]
    r1: Annotated[tuple[Annotated[float, Field(gt=0, le=1e4)], ...], Field(min_length=1), Distinct]
    draws: Count


class Rates(Settings):
    sizes: Sizes
    datasets: Count


class Concentration(Fitted):
    sizes: Sizes
    log2_points: int = Field(ge=7, le=14)


class Selection(Fitted):
    rows: Rows
    spikes: Annotated[tuple[Spike, ...], Field(min_length=1), Distinct]


class Surprise(Fitted):
    repetitions: int = Field(ge=2)


class Spectrum(Fitted):
    rows: Rows
    draws: Count


class Experiments(Settings):
    """Each is a module of `pcprobe.studies.rgp.experiments`."""

    depth: ByDepth
    peers: Peers
    planted: Planted
    collapse: Collapse
    rates: Rates
    concentration: Concentration
    selection: Selection
    surprise: Surprise
    spectrum: Spectrum


class Rules(Settings):
    """The thresholds that turn measurements into verdicts; the study file explains each."""

    score_margin: Positive
    posterior_mass: Positive
    terms_error: Positive
    excess_mse: Positive
    collapse_ratio: Positive
    likeness: Positive
    slope_tolerance: Positive
    rate_error: Positive
    gap_tolerance: Positive
    concentration: Positive
    inclusion_auroc: Positive
    selection_accuracy: Positive
    spectrum_tolerance: Positive
    coverage: tuple[Positive, Positive]


class Study(BaseStudy):
    kind: Literal["rgp"]
    replicates: Annotated[tuple[Seed, ...], Field(min_length=2), Distinct]
    experiments: Experiments
    rules: Rules

    def runs(self) -> list[Run]:
        return [
            Run(f"{experiment}/replicate-{replicate}", experiment, replicate)
            for experiment in Experiments.model_fields
            for replicate in self.replicates
        ]

    def replicate_settings(self, experiment: str, replicate: int) -> dict[str, Any]:
        return getattr(self.experiments, experiment).plain() | {
            "replicate": replicate,
            "experiment": experiment,
        }

    def run_files(self, run: Run, *folders: Folder) -> dict[str, dict[str, Any]]:
        return {f"results/{run.name}.parquet": self.replicate_settings(run.condition, run.seed)}

    def fixed_settings(self) -> dict[str, Any]:
        return self.label() | {"title": self.title, "rules": self.rules.plain()}

    def summaries(self) -> dict[str, list[Run]]:
        return {"results/depth.parquet": self.runs()}  # The first of the tables that one job gathers.

    def verdict_files(self) -> list[str]:
        return [VERDICTS]

    def verdict_lines(self, folder: Folder) -> Iterator[tuple[str, str]]:
        return ((claim["claim"], claim["verdict"]) for claim in read_json(folder / VERDICTS)["claims"])
