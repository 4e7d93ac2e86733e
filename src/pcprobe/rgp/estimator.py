"""The recursive Gaussian process as a scikit-learn regressor."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from pydantic import ValidationError
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from pcprobe.errors import InputError
from pcprobe.rgp.hidden import Network
from pcprobe.rgp.mixture import Mixture
from pcprobe.rgp.model import Array, draw_innovations, slab_probability, unpack
from pcprobe.rgp.output import simulate
from pcprobe.rgp.sampling import MAX_RHAT, MIN_ESS, monitored, sample
from pcprobe.rgp.settings import LIMITS, Settings

Seed = int | np.random.RandomState | None
DEFAULT = Settings()
BATCH_ROWS = 2_000
LARGEST = 1e150


def _generator(random_state: Seed) -> np.random.Generator:
    return np.random.default_rng(check_random_state(random_state).randint(2**31, size=4))


@dataclass(kw_only=True, eq=False, repr=False)  # scikit-learn has its own repr, and hashes estimators.
class RGPRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Bayesian regression by layers whose activation functions come from one Gaussian process.

    Inputs and targets are standardised internally. At most 10,000 rows, 1,000 inputs and 20 outputs.

    A setting that is None takes the default that goes with `weights` and `sampler`. Below, those of "shared"
    and "per-unit" are in brackets.

    Parameters
    ----------
    depth : T, from 1 to 20. There are T + 1 hidden layers.
    width : Units in each hidden layer, up to 64. [5, 8]
    weights : "shared" is the paper's form: a layer has one weight vector, so predictions depend on one
        projection of x. "per-unit" is an extension that gives every unit and every output its own.
    spike_variance : Of the narrow half of the prior on hidden weights. 0.001 selects inputs more sharply.
        [0.1, 0.01]
    rho : The length scale of the activation functions. Small values allow rough functions, which mix slowly.
        [2 × (depth + 1), 2]
    slope_scale : The prior scale of the activations' linear trend. [√(5/width), 0.3]
    table : "exact" determines the activations. Under "periodic" each unit also has a little noise of its
        own, and beyond the ends of "open" it is all noise. Those two have other priors, and select "hmc".
    sampler : "tempered", which crosses between modes. Plain "hmc" and the paper's "tmcmc" do not; they
        select the table "periodic", and stop after `n_draws` unless `max_sweeps` is given.
    n_chains, n_warmup, n_draws, thin : Each chain tunes itself for `n_warmup` sweeps [150], and then keeps
        `n_draws` [300], one for every `thin` sweeps [2, 1]. A longer run spreads as many draws more thinly.
    max_sweeps : The chains go on until they have converged, or each has made this many sweeps.
        [25 or 10 times n_warmup + n_draws × thin]
    n_steps : Leapfrog steps in the average trajectory. [10, 150]
    n_temperatures : The rungs of each chain's ladder. [5, 2]
    n_jobs : Threads to run the chains on; -1 is one for each core. The draws do not depend on it.
    progress : Whether to show a progress bar. None shows it on a terminal.
    random_state : The seed.

    Attributes
    ----------
    settings_ : The settings, with every default filled in.
    n_sweeps_ : How many sweeps each chain made.
    posterior_ : The draws, on the standardised scale.
    diagnostics_ : R̂ and ESS of σ², of L, and of the worst prediction at up to 32 training rows.
    converged_ : Whether every R̂ is at most 1.05 and every ESS at least 400. If not, `fit` warns.
    inclusion_probability_ : For each input, the posterior probability that its weight is in the slab.
    off_grid_fraction_ : The share of hidden inputs z beyond the table's ends, at the same rows.
    """

    depth: int = DEFAULT.depth
    width: int | None = None
    weights: str = DEFAULT.weights
    spike_variance: float | None = None
    rho: float | None = None
    slope_scale: float | None = None
    table: str | None = None
    sampler: str | None = None
    n_chains: int = DEFAULT.n_chains
    n_warmup: int | None = None
    n_draws: int | None = None
    thin: int | None = None
    max_sweeps: int | None = None
    n_steps: int | None = None
    n_temperatures: int | None = None
    n_jobs: int | None = -1
    progress: bool | None = None
    random_state: Seed = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        settings = self._settings()
        x, targets = validate_data(self, X, y, dtype=np.float64, multi_output=True, ensure_min_samples=2)
        columns = np.asarray(targets, dtype=np.float64).reshape(len(x), -1)
        for (name, limit), count in zip(LIMITS.items(), (*x.shape, columns.shape[1]), strict=True):
            if count > limit:
                raise InputError(f"RGPRegressor takes at most {limit:,} {name}, and was given {count:,}.")
        if not max(np.abs(x).max(), np.abs(columns).max()) < LARGEST:
            raise InputError(f"X or y has a value too large to standardise: {LARGEST:g} or more.")
        self._output_shape = targets.shape[1:]
        self._x_scaler, self._y_scaler = (
            StandardScaler().set_output(transform="default").fit(values) for values in (x, columns)
        )
        x = self._x_scaler.transform(x)
        self.posterior_, self.diagnostics_ = sample(
            settings,
            x,
            self._y_scaler.transform(columns),
            _generator(self.random_state),
            threads=effective_n_jobs(self.n_jobs),
            progress=self.progress,
        )
        self.settings_, self.n_sweeps_ = settings, self.posterior_.sweeps
        self._summarise(monitored(x))
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The predictive mean, and optionally the standard deviation of a new observation."""
        x = self._scaled(X)
        mixtures = (self._mixture(x[batch]) for batch in gen_batches(len(x), BATCH_ROWS))
        mean, std = np.concatenate([(mixture.mean(), mixture.std()) for mixture in mixtures], axis=1)
        return (mean, std) if return_std else mean

    def predictive(self, X: ArrayLike) -> Mixture:
        """The whole predictive distribution. Its `means` are posterior draws of the regression function."""
        return self._mixture(self._scaled(X))

    def sample_y(self, X: ArrayLike, n_samples: int = 1, random_state: Seed = None) -> Array:
        """Joint draws of new observations. As in `GaussianProcessRegressor`, draws are the last axis."""
        x, rng, posterior = self._scaled(X), _generator(random_state), self.posterior_
        if n_samples < 1:
            raise InputError(f"n_samples must be at least 1, not {n_samples}.")
        model, picks = posterior.model, rng.integers(len(posterior.draws), size=n_samples)
        draws = [
            simulate(model, posterior.draws[k], x, draw_innovations(model, len(x), rng), rng) for k in picks
        ]
        return np.moveaxis(self._unscaled(np.array(draws), self._y_scaler.mean_), 0, -1)

    def convergence(self, X: ArrayLike) -> pd.DataFrame:
        """Like `diagnostics_`, for the predictions at X."""
        x = self._scaled(X)
        return self.posterior_.diagnose(x)

    def _settings(self) -> Settings:
        given = {name: value for name in Settings.model_fields if (value := getattr(self, name)) is not None}
        given.setdefault("sampler", "hmc" if self.table in ("periodic", "open") else "tempered")
        try:
            return Settings(**given)
        except ValidationError as error:
            causes = (
                f"{e['loc'][0]}={e['input']!r}: {e['msg']}." if e["loc"] else f"{e['ctx']['error']}."
                for e in error.errors()
            )
            raise InputError(" ".join(causes)) from None

    def _summarise(self, x: Array) -> None:
        model, draws = self.posterior_.model, self.posterior_.draws
        weights = np.array([unpack(draw.theta, model.sizes).w_in for draw in draws])
        self.inclusion_probability_ = slab_probability(weights, model.spike_variance).mean(axis=(0, 1))
        inputs = [Network(model, draw.theta).forward(x)[0] for draw in draws[:: 1 + len(draws) // 50]]
        self.off_grid_fraction_ = float((np.abs(inputs) > model.rho * model.grid_limit).mean())
        self.converged_ = bool(self.diagnostics_.converged.all())
        if not self.converged_:
            failed = self.diagnostics_.query("not converged").itertuples()
            detail = "; ".join(f"{row.Index}: R̂ {row.rhat:.2f}, ESS {row.ess:.0f}" for row in failed)
            warnings.warn(
                f"The chains have not converged in {self.n_sweeps_:,} sweeps ({detail}; "
                f"wanted R̂ ≤ {MAX_RHAT} and ESS ≥ {MIN_ESS}, of {len(draws):,} draws). "
                "Raise max_sweeps, or n_draws if those are few.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _scaled(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "posterior_")
        return self._x_scaler.transform(validate_data(self, X, dtype=np.float64, reset=False))

    def _unscaled(self, values: Array, offset: Array | float) -> Array:
        return (values * self._y_scaler.scale_ + offset).reshape(*values.shape[:2], *self._output_shape)

    def _mixture(self, x: Array) -> Mixture:
        means, sds = self.posterior_.functions(x), np.sqrt(self.posterior_.noise)[:, None, None]
        return Mixture(self._unscaled(means, self._y_scaler.mean_), self._unscaled(sds, 0.0))
