"""The estimator's settings, and the limits on what it accepts."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from pcprobe import settings
from pcprobe.rgp.model import EXACT_HARMONICS, Model

LIMITS = {"rows": 10_000, "inputs": 1_000, "outputs": 20}

Depth = Annotated[int, Field(ge=1, le=20)]
Width = Annotated[int, Field(ge=1, le=64)]
Rho = Annotated[float, Field(ge=0.01, le=1000)]
Slope = Annotated[float, Field(ge=0.01, le=10)]
Spike = Annotated[float, Field(ge=1e-6, lt=1)]

TEMPERED: dict[str, dict[str, Any]] = {
    "shared": {"thin": 2, "n_steps": 10, "n_temperatures": 5},
    "per-unit": {
        "width": 8,
        "spike_variance": 0.01,
        "rho": 2.0,
        "slope_scale": 0.3,
        "n_steps": 150,
        "n_temperatures": 2,
    },
}
"""The defaults of the sampler `tempered`, for each kind of weights, beside those of `ALL_TEMPERED`."""
ALL_TEMPERED = {"table": "exact", "n_warmup": 150, "n_draws": 300}
RHO_PER_LAYER = 2.0
BUDGET = {"shared": 25, "per-unit": 10}
"""Its default `max_sweeps`, as a multiple of the sweeps before the first look at convergence."""


class Settings(settings.Settings):
    """The arguments of `RGPRegressor`. Write `sampler: tempered` for its defaults, which docs/rgp.md lists.

    The defaults here are those of the other samplers.
    """

    depth: Depth = 1
    """T. There are T + 1 hidden layers."""
    width: Width = 5
    """Units in each hidden layer."""
    weights: Literal["shared", "per-unit"] = "shared"
    """Whether a layer has one weight vector, as in the paper, or each unit its own."""
    spike_variance: Spike = 0.1
    """The variance of the narrow half of the prior on hidden weights."""
    rho: Rho = 4.0
    """The length scale of the activation functions."""
    slope_scale: Slope = 0.1
    """The prior scale of their linear trend."""
    table: Literal["exact", "periodic", "open"] = "periodic"
    """Their look-up table. `exact` leaves a unit no noise, and goes with the sampler `tempered`."""
    sampler: Literal["tempered", "hmc", "tmcmc"] = "hmc"
    """Parallel tempering, plain Hamiltonian Monte Carlo, or the paper's sampler."""
    n_chains: int = Field(default=4, ge=2, le=64)
    """The number of Markov chains."""
    n_warmup: int = Field(default=300, ge=0)
    """Sweeps that each chain discards first."""
    n_draws: int = Field(default=1000, ge=4, le=100_000)
    """Draws that each chain keeps."""
    thin: int = Field(default=1, ge=1)
    """Sweeps for each kept draw, before any that `max_sweeps` adds."""
    n_steps: int = Field(default=60, ge=1, le=10_000)
    """Leapfrog steps in the average trajectory."""
    n_temperatures: int = Field(default=1, ge=1, le=64)
    """The rungs of each chain's ladder, for the sampler `tempered`."""
    max_sweeps: int | None = Field(default=None, ge=1)
    """Chains go on until they have converged, or each has made this many sweeps. Without it, they do not."""

    @model_validator(mode="wrap")
    @classmethod
    def _with_the_defaults_of_tempering(cls, given: Any, validate: Callable[[Any], Self]) -> Self:
        if not isinstance(given, dict) or given.get("sampler") != "tempered":
            return validate(given)
        weights = "per-unit" if given.get("weights") == "per-unit" else "shared"
        filled = ALL_TEMPERED | TEMPERED[weights] | given
        first = validate(filled | {"max_sweeps": None})
        if weights == "shared":
            # A layer's gain is then near 1 at any width, and the layers' total bend the same at any depth.
            scaled = {"slope_scale": (5 / first.width) ** 0.5, "rho": RHO_PER_LAYER * (first.depth + 1)}
            filled = scaled | filled
        if given.get("max_sweeps") is None:
            filled["max_sweeps"] = BUDGET[weights] * first.least_sweeps
        return validate(filled)

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if (self.sampler == "tempered") != (self.table == "exact"):
            raise ValueError(
                f"sampler={self.sampler!r} cannot have table={self.table!r}: "
                "the sampler 'tempered' and the table 'exact' go only with each other"
            )
        if self.sampler != "tempered" and self.n_temperatures > 1:
            raise ValueError(f"sampler={self.sampler!r} has one temperature, not {self.n_temperatures}")
        if self.max_sweeps is not None and self.max_sweeps < self.least_sweeps:
            raise ValueError(
                f"max_sweeps={self.max_sweeps} is less than n_warmup + n_draws × thin, {self.least_sweeps}"
            )
        return self

    @property
    def least_sweeps(self) -> int:
        return self.n_warmup + self.n_draws * self.thin

    def model(self, inputs: int, outputs: int) -> Model:
        return Model(
            inputs,
            outputs,
            depth=self.depth,
            width=self.width,
            per_unit=self.weights == "per-unit",
            spike_variance=self.spike_variance,
            rho=self.rho,
            slope_scale=self.slope_scale,
            periodic=self.table != "open",
            exact=self.table == "exact",
            grid_points=2 * EXACT_HARMONICS + 1 if self.table == "exact" else Model.grid_points,
        )
