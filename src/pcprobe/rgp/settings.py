"""The estimator's settings, and the limits on what it accepts."""

from typing import Annotated, Literal

from pydantic import Field

from pcprobe import settings
from pcprobe.rgp.model import Model

LIMITS = {"rows": 10_000, "inputs": 1_000, "outputs": 20}

Depth = Annotated[int, Field(ge=1, le=20)]
Width = Annotated[int, Field(ge=1, le=64)]
Rho = Annotated[float, Field(ge=0.01, le=1000)]
Slope = Annotated[float, Field(ge=0.01, le=10)]
Spike = Annotated[float, Field(ge=1e-6, lt=1)]


class Settings(settings.Settings):
    """See `RGPRegressor` for what each means."""

    depth: Depth = 1
    width: Width = 5
    weights: Literal["shared", "per-unit"] = "shared"
    spike_variance: Spike = 0.1
    rho: Rho = 4.0
    slope_scale: Slope = 0.1
    table: Literal["periodic", "open"] = "periodic"
    sampler: Literal["hmc", "tmcmc"] = "hmc"
    n_chains: int = Field(default=4, ge=2, le=64)
    n_warmup: int = Field(default=300, ge=0)
    n_draws: int = Field(default=1000, ge=4, le=100_000)
    thin: int = Field(default=1, ge=1)
    n_steps: int = Field(default=60, ge=1, le=10_000)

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
            periodic=self.table == "periodic",
        )
