"""Measurements of the recursive Gaussian process. See docs/rgp.md."""

import time
import warnings
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import rgp_problems
import typer
from arviz_stats.base import array_stats
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid, train_test_split
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from pcprobe.rgp import RGPRegressor
from pcprobe.rgp.sampling import start_chain
from pcprobe.rgp.settings import Settings
from pcprobe.studies.rgp.experiments.fitting import score
from pcprobe.studies.rgp.experiments.problems import Split, split

app = typer.Typer(help=__doc__)
warnings.simplefilter("ignore", ConvergenceWarning)


def timed_fit(x: np.ndarray, y: np.ndarray, **settings: Any) -> tuple[RGPRegressor, dict[str, Any]]:
    """The fit, and its row of a table. A tiny fit comes first, so that compiling is not timed."""
    RGPRegressor(**settings | {"n_warmup": 0, "n_draws": 4, "thin": 1, "max_sweeps": 4}).fit(x[:10], y[:10])
    wall, cpu = time.perf_counter(), time.process_time()
    model = RGPRegressor(**settings).fit(x, y)
    return model, {
        "seconds": time.perf_counter() - wall,
        "cpu_seconds": time.process_time() - cpu,
        "sweeps": model.n_sweeps_,
        "rhat": model.diagnostics_.rhat.max(),
        "ess": model.diagnostics_.ess.min(),
        "converged": model.converged_,
    }


def show(rows: dict[Any, dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame.from_dict(rows, orient="index")
    print(table.round(3).to_string())
    return table


@app.command()
def problems(first: int = 0, count: int = 20) -> None:
    """Default fits on two threads, to twenty problems that no default was chosen on."""
    chosen = list(rgp_problems.untouched().items())[first : first + count]
    table = show(
        {name: {"rows": len(x)} | timed_fit(x, y, n_jobs=2, random_state=0)[1] for name, (x, y) in chosen}
    )
    for limit in (15, 60):
        in_time = table.converged & (table.seconds <= limit)
        print(f"Converged within {limit} s: {in_time.sum()} of {len(table)}")


@app.command()
def converge(sampler: str = "tempered", depth: int = 4, jobs: int = 2, seed: int = 0, seeds: int = 5) -> None:
    """Four fifths of the diabetes data, by several seeds, judged on the other fifth."""
    x, x_test, y, y_test = train_test_split(*load_diabetes(return_X_y=True), test_size=0.2, random_state=0)
    rows, chains = {}, []
    for each in range(seed, seed + seeds):
        model, row = timed_fit(x, y, depth=depth, sampler=sampler, n_jobs=jobs, random_state=each)
        predictive, held_out = model.predictive(x_test), model.convergence(x_test).loc["predictions"]
        rows[each] = row | {
            "held_out_rhat": held_out.rhat,
            "held_out_ess": held_out.ess,
            "log_score": predictive.log_density(y_test).mean() + np.log(y.std()),
        }
        traces = np.column_stack([predictive.means, model.posterior_.noise, model.posterior_.terms])
        chains += np.split(traces, model.n_chains)
    show(rows)
    pooled = array_stats.rhat(np.transpose(chains, (2, 0, 1))).max()
    print(f"Worst R̂ over all {len(chains)} chains, of the held-out predictions, σ² and L: {pooled:.3f}")


@app.command()
def per_unit(seed: int = 10, jobs: int = 2, max_sweeps: int | None = None) -> None:
    """Held-out log scores of weights="per-unit" with its own defaults, and of the study's other models."""
    from pcprobe.studies.rgp.experiments.peers import predictions

    x, y = make_friedman1(700, noise=1.0, random_state=seed)
    splits = {
        "x₁² + x₂²": split("bowl", seed, 100, 400),
        "Friedman 1": Split(x[:200], y[:200], x[200:], y[200:]),
        "diabetes": split("diabetes", seed, 0, 0),
    }
    rows = {}
    for name, data in splits.items():
        model, row = timed_fit(
            data.x, data.y, weights="per-unit", max_sweeps=max_sweeps, n_jobs=jobs, random_state=seed
        )
        with threadpool_limits(1):
            every = {"RGP": model.predictive(data.x_test), **dict(predictions(data, 1000, 2, seed))}
        rows[name] = {method: score(each, data)["log_score"] for method, each in every.items()} | row
    show(rows)


@app.command()
def defaults() -> None:
    """What other values of ρ and the depth score and cost, on the development problems."""
    grid, rows = {"rho": (1, 4, 12), "depth": (1, 4)}, []
    for settings, (x, y) in product(ParameterGrid(grid), rgp_problems.development().values()):
        model, row = timed_fit(x[:120], scale(y)[:120], **settings, max_sweeps=3000, random_state=0)
        rows.append(settings | row | {"score": model.predictive(x[120:]).log_density(scale(y)[120:]).mean()})
    print(pd.DataFrame(rows).groupby(list(grid)).mean().round(3).to_string())


@app.command()
def scaling(sweeps: int = 20) -> None:
    """CPU time per sweep of one chain against rows, at depth 4 with 10 inputs."""
    rows = {}
    for n, sampler in product((625, 1250, 2500, 5000, 10_000), ("tempered", "tmcmc")):
        rng = np.random.default_rng(0)
        x = rng.standard_normal((n, 10))
        y = scale(np.tanh(x[:, :1]) + 0.3 * rng.standard_normal((n, 1)))
        with threadpool_limits(1):
            chain = start_chain(Settings(depth=4, sampler=sampler), x, y, rng)
            for _ in range(sweeps):
                chain.sweep(tune=True)
            start = time.process_time()
            for _ in range(sweeps):
                chain.sweep()
        rows[n, sampler] = 1000 * (time.process_time() - start) / sweeps
    table = pd.Series(rows).unstack()
    print("ms per sweep", table.round(1).to_string(), sep="\n")
    print("Slope of log time on log rows:", np.polyfit(np.log(table.index), np.log(table), 1)[0].round(2))


if __name__ == "__main__":
    app()
