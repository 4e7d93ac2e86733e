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
    """The arguments of `RGPRegressor`, whose own help says more of how to choose them."""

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
    """The prior standard deviation of their linear trend."""
    table: Literal["periodic", "open"] = "periodic"
    """Whether the ends of their look-up table are joined."""
    sampler: Literal["hmc", "tmcmc"] = "hmc"
    """Hamiltonian Monte Carlo, or the paper's sampler."""
    n_chains: int = Field(default=4, ge=2, le=64)
    """The number of Markov chains."""
    n_warmup: int = Field(default=300, ge=0)
    """Sweeps that each chain discards first."""
    n_draws: int = Field(default=1000, ge=4, le=100_000)
    """Draws that each chain keeps."""
    thin: int = Field(default=1, ge=1)
    """Sweeps for each kept draw."""
    n_steps: int = Field(default=60, ge=1, le=10_000)
    """Leapfrog steps in the average trajectory of `hmc`."""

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
