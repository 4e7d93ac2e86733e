"""The settings of a study of kind `rgp`. Values live in config/studies/."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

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
    """The settings of the RGP that is fitted."""


class HeldOut(Fitted):
    problems: Annotated[tuple[Problem, ...], Field(min_length=1), Distinct]
    """The regression problems. All but `diabetes` are synthetic, and `bowl` is x₁² + x₂²."""
    rows: Rows
    """Training rows of a synthetic problem."""
    test_rows: Rows
    """Its held-out rows."""


class Prior(Settings):
    rho: Rho
    """In place of the estimator's `rho`."""
    rho_per_layer: bool = False
    """Whether `rho` is multiplied by the number of hidden layers, as the estimator's default is."""
    slope_scale: Slope
    """In place of the estimator's `slope_scale`."""
    depths: Annotated[tuple[Depth, ...], Field(min_length=1), Distinct]
    """The depths that are fitted under this prior."""


class ByDepth(HeldOut):
    priors: dict[Name, Prior] = Field(min_length=1)
    """The priors to compare, each under a name of yours."""


class Peers(HeldOut):
    deep_gp_steps: Count
    """Optimiser steps for the deep Gaussian process."""
    gp_restarts: int = Field(ge=0)
    """Restarts of the search for the plain Gaussian process's kernel."""
    per_unit: Estimator | None = None
    """A second RGP for the bowl. Without this, it is `estimator` with per-unit weights and a `rho` of 1."""

    @field_validator("per_unit")
    @classmethod
    def _is_per_unit(cls, estimator: Estimator | None) -> Estimator | None:
        if estimator and estimator.weights != "per-unit":
            raise ValueError("must have `weights: per-unit`")
        return estimator


class Planted(Fitted):
    rows: Rows
    """Training rows."""
    terms: Annotated[tuple[Annotated[int, Field(ge=1, le=20)], ...], Field(min_length=2), Distinct]
    """The true values of L, the number of terms in the output's expansion."""


class Collapse(Settings):
    depth: Depth
    """The depth of the networks that are drawn from the prior."""
    widths: Annotated[tuple[Width, ...], Field(min_length=1), Distinct]
    """Their numbers of units in a layer."""
    r1: Annotated[tuple[Annotated[float, Field(gt=0, le=1e4)], ...], Field(min_length=1), Distinct]
    """Values of r₁, which sets how alike the layers' functions are."""
    draws: Count
    """Networks drawn for each combination."""


class Rates(Settings):
    sizes: Sizes
    """The numbers of rows to try."""
    datasets: Count
    """Data sets drawn for each size."""


class Concentration(Fitted):
    sizes: Sizes
    """The numbers of training rows to try."""
    log2_points: int = Field(ge=7, le=14)
    """The KL rate is averaged over 2 to this power of quasi-random inputs."""


class Selection(Fitted):
    rows: Rows
    """Training rows."""
    spikes: Annotated[tuple[Spike, ...], Field(min_length=1), Distinct]
    """Values of `spike_variance` to try."""


class Surprise(Fitted):
    repetitions: int = Field(ge=2)
    """How many times the repeated stimulus is presented."""


class Spectrum(Fitted):
    rows: Rows
    """How many images of digits are used."""
    draws: Count
    """Networks drawn from each prior, and from the posterior."""


class Experiments(Settings):
    """Each is a module of `pcprobe.studies.rgp.experiments`."""

    depth: ByDepth
    """Held-out scores, and the length of the output's expansion, by depth."""
    peers: Peers
    """The RGP beside other Bayesian regressors."""
    planted: Planted
    """Whether a known length of the output's expansion is recovered."""
    collapse: Collapse
    """How much of the inputs' variation survives each layer of a draw from the prior."""
    rates: Rates
    """The limit of the log-likelihood ratio, called the KL rate, and the split of the free energy."""
    concentration: Concentration
    """Whether the posterior gathers where the KL rate is least, as the data grow."""
    selection: Selection
    """Whether the prior finds three relevant inputs among ten."""
    surprise: Surprise
    """Responses to a repeated stimulus and to a deviant one."""
    spectrum: Spectrum
    """The eigenvalues of each layer's response to handwritten digits."""


class Rules(Settings):
    """The thresholds that turn measurements into verdicts."""

    score_margin: Positive
    """The held-out log score, in nats a row, by which one depth must beat another."""
    posterior_mass: Positive
    """The posterior mass that the claimed values of L must have."""
    terms_error: Positive
    """How far the posterior mean of L may be from a planted L."""
    excess_mse: Positive
    """The largest excess mean squared error that counts as fitting x₁² + x₂²."""
    collapse_ratio: Positive
    """The largest share of draws that may collapse, as a multiple of the deep Gaussian process's."""
    likeness: Positive
    """Neighbouring layers count as independent if their correlation is below this."""
    slope_tolerance: Positive
    """How far the log-log slope of the KL rate's error may be from −½."""
    rate_error: Positive
    """The largest error of the KL rate as printed, in nats a row, at the largest size."""
    gap_tolerance: Positive
    """How far the posterior's free energy may be from the negative log evidence, in nats."""
    concentration: Positive
    """The posterior mass that must be near the least KL rate, at the largest size."""
    inclusion_auroc: Positive
    """The AUROC with which inclusion probabilities must tell relevant inputs from the others."""
    selection_accuracy: Positive
    """The accuracy needed of keeping the inputs whose inclusion probability is over ½."""
    spectrum_tolerance: Positive
    """How far the log-log slope of the eigenvalues may be from −1."""
    coverage: tuple[Positive, Positive]
    """The range in which the coverage of 95% predictive intervals should lie."""


class Study(BaseStudy):
    kind: Literal["rgp"]
    """Tests of the recursive Gaussian process (RGP). See docs/rgp.md."""
    replicates: Annotated[tuple[Seed, ...], Field(min_length=2), Distinct]
    """A seed for each repetition of every experiment. On diabetes, it also picks the fold."""
    experiments: Experiments
    """The size of each experiment."""
    rules: Rules
    """The thresholds of the paper's claims."""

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
