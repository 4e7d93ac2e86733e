"""Run chains side by side, and judge whether they agree."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from pcprobe.rgp.chain import Chain
from pcprobe.rgp.hmc import HamiltonianChain
from pcprobe.rgp.model import Array, Draw, Model, draw_innovations
from pcprobe.rgp.output import regress
from pcprobe.rgp.settings import Settings
from pcprobe.rgp.start import initial_draw
from pcprobe.rgp.tmcmc import TransformationChain

MAX_RHAT = 1.05
MIN_ESS = 400


@dataclass(frozen=True)
class Posterior:
    """Draws on the standardised scale, one chain after another."""

    model: Model
    chains: int
    draws: list[Draw]
    #: One e for each draw, shared by all rows. Each row then has the right predictive distribution, and
    #: its prediction does not depend on which rows come with it.
    innovations: Array

    @property
    def noise(self) -> Array:
        return np.array([draw.noise for draw in self.draws])

    @property
    def terms(self) -> Array:
        return np.array([draw.terms for draw in self.draws])

    def functions(self, x: Array, *, innovations: bool = True) -> Array:
        """Each draw's regression function, shaped (draws, rows, outputs)."""
        pairs = zip(self.draws, self.innovations, strict=True)
        with threadpool_limits(1):
            return np.array([regress(self.model, draw, x, e if innovations else None) for draw, e in pairs])

    def diagnose(self, x: Array) -> pd.DataFrame:
        """Rank-normalised split R̂ and bulk ESS: the worst over the predictions at x, then σ², then L.

        The predictions set e = 0, because fresh noise would make stuck chains look alike.
        """
        traces = {"predictions": self.functions(x, innovations=False), "noise": self.noise, "L": self.terms}
        rows = {}
        for name, trace in traces.items():
            series = (
                trace.reshape(self.chains, len(trace) // self.chains, -1).transpose(2, 0, 1).astype(float)
            )
            with np.errstate(divide="ignore", invalid="ignore"):  # a trace that never moves has no R̂
                rows[name] = {"rhat": array_stats.rhat(series).max(), "ess": array_stats.ess(series).min()}
        table = pd.DataFrame.from_dict(rows, orient="index")
        return table.assign(converged=(table.rhat <= MAX_RHAT) & (table.ess >= MIN_ESS))


def start_chain(settings: Settings, x: Array, y: Array, rng: np.random.Generator) -> Chain:
    model = settings.model(x.shape[1], y.shape[1])
    state = model, x, y, initial_draw(model, x, y, rng), draw_innovations(model, len(x), rng), rng
    if settings.sampler == "hmc":
        return HamiltonianChain(*state, steps=settings.n_steps)
    return TransformationChain(*state)


def sample(
    settings: Settings, x: Array, y: Array, rng: np.random.Generator, *, threads: int, progress: bool | None
) -> Posterior:
    """Each chain has its own stream of random numbers, so the draws do not depend on `threads`."""
    sweeps = settings.n_warmup + settings.n_draws * settings.thin
    abandoned = Event()

    def run(stream: np.random.Generator) -> list[Draw]:
        chain, draws = start_chain(settings, x, y, stream), []
        for kept in range(1 - settings.n_warmup, 1 - settings.n_warmup + sweeps):
            if abandoned.is_set():
                break
            with np.errstate(all="ignore"):  # a proposal that overflows is rejected
                chain.sweep(tune=kept <= 0)
            if kept > 0 and kept % settings.thin == 0:
                draws.append(chain.draw.copy())
            bar.update()
        return draws

    hidden = None if progress is None else not progress
    with (
        threadpool_limits(1),
        tqdm(total=settings.n_chains * sweeps, unit="sweep", disable=hidden, leave=False) as bar,
        ThreadPoolExecutor(threads) as pool,
    ):
        try:
            draws = [draw for chain in pool.map(run, rng.spawn(settings.n_chains)) for draw in chain]
        finally:
            abandoned.set()  # or Ctrl-C would wait for every chain to finish
    model = settings.model(x.shape[1], y.shape[1])
    return Posterior(
        model, settings.n_chains, draws, np.array([draw_innovations(model, 1, rng) for _ in draws])
    )
