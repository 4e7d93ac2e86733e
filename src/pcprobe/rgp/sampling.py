"""Run chains side by side until they agree."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from threading import Event

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from pcprobe.rgp import ring
from pcprobe.rgp.chain import Chain
from pcprobe.rgp.hmc import HamiltonianChain
from pcprobe.rgp.model import Array, Draw, Model, draw_innovations
from pcprobe.rgp.output import evaluate, regress
from pcprobe.rgp.settings import Settings
from pcprobe.rgp.start import initial_draw, initial_points
from pcprobe.rgp.tempering import TemperedChain, make_target
from pcprobe.rgp.tmcmc import TransformationChain

MAX_RHAT = 1.05
MIN_ESS = 400
MONITORED_ROWS = 32
GROWTH = 1.5  # of a run, from one look at convergence to the next
DISCARDED = 0.15  # of a run, if that is more than the warm-up


@dataclass(frozen=True)
class Posterior:
    """Draws on the standardised scale, one chain after another."""

    model: Model
    chains: int
    draws: list[Draw]
    #: One e for each draw, shared by all rows. Each row then has the right predictive distribution, and
    #: its prediction does not depend on which rows come with it.
    innovations: Array
    sweeps: int  # of each chain, with the warm-up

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
            if self.model.exact:
                return np.array(
                    [evaluate(ring.project(self.model, d.theta, x), d.coefficients) for d in self.draws]
                )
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


def start_chain(
    settings: Settings, x: Array, y: Array, rng: np.random.Generator, reference: Array | None = None
) -> Chain | TemperedChain:
    model = settings.model(x.shape[1], y.shape[1])
    if settings.sampler == "tempered":
        points = initial_points(model, x, y, settings.n_temperatures, rng)
        # Shared weights start along a good projection, which the heat would lose.
        cooling = settings.n_warmup // 2 if model.per_unit else 0
        target = make_target(model, x, y, reference)
        return TemperedChain(model, target, points, rng, steps=settings.n_steps, cooling=cooling)
    state = model, x, y, initial_draw(model, x, y, rng), draw_innovations(model, len(x), rng), rng
    if settings.sampler == "hmc":
        return HamiltonianChain(*state, steps=settings.n_steps)
    return TransformationChain(*state)


def monitored(x: Array) -> Array:
    """The training rows whose predictions must converge."""
    return x[np.linspace(0, len(x) - 1, min(len(x), MONITORED_ROWS), dtype=int)]


def rounds(settings: Settings) -> Iterator[range]:
    """The sweeps, counted from 1, over which each round spreads its draws. The round ends at the last.

    A longer run discards more, so that a chain that was slow to arrive leaves no trace.
    """
    first, last = settings.n_warmup, settings.least_sweeps
    budget = settings.max_sweeps or last
    yield range(first + 1, last + 1)
    while last < budget:
        last = min(int(GROWTH * last), budget)
        first = max(first, min(int(DISCARDED * last), last - settings.n_draws * settings.thin))
        yield range(first + 1, last + 1)


@dataclass(eq=False)
class Runner:
    """One chain, and the draws that it has kept, by their sweeps."""

    chain: Chain | TemperedChain
    settings: Settings
    sweeps: int = 0
    kept: dict[int, Draw] = field(default_factory=dict)

    def run(self, window: range, abandoned: Event, count: Callable[[], object]) -> list[Draw]:
        """Sweep to the end of the window, and return `n_draws` draws that are evenly spread over it."""
        stride = len(window) // self.settings.n_draws
        self.kept = {sweep: draw for sweep, draw in self.kept.items() if sweep in window}
        while self.sweeps < window[-1]:
            if abandoned.is_set():
                return []
            self.sweeps += 1
            with np.errstate(all="ignore"):  # a proposal that overflows is rejected
                self.chain.sweep(tune=self.sweeps <= self.settings.n_warmup)
            if self.sweeps in window and (window[-1] - self.sweeps) % stride == 0:
                self.kept[self.sweeps] = self.chain.draw.copy()
            count()
        sweeps = np.array(list(self.kept))
        wanted = np.linspace(window[0] - 1, window[-1], self.settings.n_draws + 1)[1:]
        return [self.kept[sweep] for sweep in sweeps[np.searchsorted(sweeps, wanted)]]


def sample(
    settings: Settings,
    x: Array,
    y: Array,
    rng: np.random.Generator,
    *,
    threads: int,
    progress: bool | None,
    reference: Array | None = None,
) -> tuple[Posterior, pd.DataFrame]:
    """Run until the chains converge or the budget is spent. Also returns the diagnosis at `monitored` rows.

    Each chain has its own stream of random numbers, and no clock is read, so the seed alone fixes the draws.
    For `reference`, see `make_target`.
    """
    model, abandoned = settings.model(x.shape[1], y.shape[1]), Event()
    hidden = None if progress is None else not progress

    def start(stream: np.random.Generator) -> Runner:
        return Runner(start_chain(settings, x, y, stream, reference), settings)

    with (
        threadpool_limits(1),
        tqdm(unit="sweep", disable=hidden, leave=False) as bar,
        ThreadPoolExecutor(threads) as pool,
    ):
        try:
            runners = list(pool.map(start, rng.spawn(settings.n_chains)))
            for window in rounds(settings):
                bar.total = settings.n_chains * window[-1]
                run = partial(Runner.run, window=window, abandoned=abandoned, count=bar.update)
                draws = [draw for chain in pool.map(run, runners) for draw in chain]
                innovations = np.array([draw_innovations(model, 1, rng) for _ in draws])
                posterior = Posterior(model, settings.n_chains, draws, innovations, window[-1])
                diagnostics = posterior.diagnose(monitored(x))
                if diagnostics.converged.all():
                    break
        finally:
            abandoned.set()  # or Ctrl-C would wait for every chain to finish
    return posterior, diagnostics
