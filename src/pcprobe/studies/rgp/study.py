"""The settings and jobs of a study of kind `rgp`. Values live in config/studies/."""

from typing import Annotated, Literal

from pydantic import Field

from pcprobe.pipeline.job import Folder, Job
from pcprobe.pipeline.review import standing
from pcprobe.pipeline.study import BaseStudy
from pcprobe.rgp.settings import LIMITS, Depth, Rho, Slope, Spike, Width
from pcprobe.rgp.settings import Settings as Estimator
from pcprobe.settings import Count, Distinct, Name, Positive, Seed, Settings

FIGURES = ("depth", "terms", "peers", "collapse", "asymptotics", "responses", "spectrum")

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
    """Each is a module of `pcprobe.studies.rgp.experiments`, run by the node `rgp_<name>`."""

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

    def jobs(self, folder: Folder) -> list[Job]:
        jobs, parts = [], {}
        for name, settings in self.experiments.model_dump(mode="json").items():
            for replicate in self.replicates:
                table = parts[f"{name}/{replicate}"] = f"results/{name}/replicate-{replicate}.parquet"
                given = settings | {"replicate": replicate}
                jobs.append(Job(f"rgp_{name}", {"table": table}, settings=given, replay="deep"))
        tables = {name: f"results/{name}.parquet" for name in Experiments.model_fields}
        verdicts = {"verdicts": "reports/verdicts.json"}
        plan = {key: value for key, value in standing(self, [], folder).items() if key != "history"}
        figures = {name: f"reports/figures/{name}.png" for name in FIGURES}
        page = self.label() | {"title": self.title, "replicates": len(self.replicates)}
        return [
            *jobs,
            Job("rgp_gather", tables, parts),
            Job("rgp_judge", verdicts, tables, self.label() | plan | {"rules": self.rules.plain()}),
            Job("rgp_draw", figures, tables, self.label(), replay="never"),
            Job("rgp_report", {"report": "reports/report.md"}, tables | verdicts, page),
        ]
