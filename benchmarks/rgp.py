"""Measurements of the recursive Gaussian process. See docs/rgp.md."""

import time
import warnings
from itertools import product

import numpy as np
import pandas as pd
import typer
from sklearn.datasets import load_diabetes, load_wine, make_friedman1
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid, train_test_split
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from pcprobe.rgp import RGPRegressor
from pcprobe.rgp.sampling import start_chain
from pcprobe.rgp.settings import Settings

app = typer.Typer(help=__doc__)
warnings.simplefilter("ignore", ConvergenceWarning)


def development_problems() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Problems that the study does not report."""
    rng = np.random.default_rng(0)
    x, noise = rng.standard_normal((320, 6)), rng.standard_normal(320)
    index = scale(x @ rng.standard_normal(6))
    wine = rng.permutation(load_wine().data)
    return {
        "step": (x, np.tanh(4 * index) + 0.15 * noise),
        "kink": (x, np.abs(index) + 0.15 * noise),
        "lognormal": (x, np.exp(0.4 * index + 0.3 * noise)),
        "noisy": (x, index + noise),
        "friedman": make_friedman1(320, 6, noise=1.0, random_state=0),
        "wine": (wine[:, 1:], wine[:, 0]),
    }


@app.command()
def defaults() -> None:
    """Choose the prior: the best held-out log score among settings whose mean R̂ is at most 1.05."""
    grid = {"rho": (1, 4, 12), "slope_scale": (1, 0.1), "depth": (1, 4)}
    rows = []
    for settings, (name, (x, y)) in product(ParameterGrid(grid), development_problems().items()):
        model = RGPRegressor(**settings, n_chains=2, n_warmup=100, n_draws=300, n_jobs=1, random_state=0)
        score = model.fit(x[:120], scale(y)[:120]).predictive(x[120:]).log_density(scale(y)[120:]).mean()
        rows.append(
            settings | {"problem": name, "score": score, "rhat": model.diagnostics_.rhat["predictions"]}
        )
    means = pd.DataFrame(rows).groupby(list(grid))[["score", "rhat"]].mean()
    print(means.round(3).to_string())
    print("Chosen:", means.query("rhat <= 1.05").nlargest(1, "score").round(3).to_string(), sep="\n")


@app.command()
def converge(
    sampler: str = "hmc",
    depth: int = 4,
    draws: int = 8000,
    jobs: int = 2,
    seed: int = 0,
    rho: float = Settings().rho,
    slope_scale: float = Settings().slope_scale,
    table: str = Settings().table,
) -> None:
    """Four chains on four fifths of the diabetes data, judged on the other fifth."""
    x, x_test, y, y_test = train_test_split(*load_diabetes(return_X_y=True), test_size=0.2, random_state=0)
    model = RGPRegressor(
        depth=depth,
        sampler=sampler,
        rho=rho,
        slope_scale=slope_scale,
        table=table,
        n_warmup=draws // 5,
        n_draws=draws,
        n_jobs=jobs,
        random_state=seed,
    )
    wall, cpu = time.perf_counter(), time.process_time()
    model.fit(x, y)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    diagnostics = model.convergence(x_test)
    print(diagnostics.assign(ess_per_cpu_second=diagnostics.ess / cpu).round(3).to_string())
    print(f"{wall:.0f} s wall, {cpu:.0f} s CPU, {model.off_grid_fraction_:.1%} of hidden inputs off the grid")
    print(f"Posterior mean of σ², over the variance of y: {model.posterior_.noise.mean():.2f}")
    print(f"Held-out log score {model.predictive(x_test).log_density(y_test).mean():.3f}")


@app.command()
def scaling(sweeps: int = 20) -> None:
    """CPU time per sweep against rows, at depth 4 with 10 inputs."""
    rows = {}
    for n, sampler in product((625, 1250, 2500, 5000, 10_000), ("hmc", "tmcmc")):
        rng = np.random.default_rng(0)
        x = rng.standard_normal((n, 10))
        y = scale(np.tanh(x[:, :1]) + 0.3 * rng.standard_normal((n, 1)))
        with threadpool_limits(1):
            chain = start_chain(Settings(depth=4, sampler=sampler), x, y, rng)
            chain.sweep(tune=True)
            # The same trajectory lengths at every size, and steps too small to end one early.
            chain.step_size = 1e-3
            times = []
            for k in range(sweeps):
                chain.rng, start = np.random.default_rng(k), time.process_time()
                chain.sweep()
                times.append(time.process_time() - start)
        rows[n, sampler] = 1000 * np.mean(times)
    table = pd.Series(rows).unstack()
    print("ms per sweep", table.round(1).to_string(), sep="\n")
    print("Slope of log time on log rows:", np.polyfit(np.log(table.index), np.log(table), 1)[0].round(2))


if __name__ == "__main__":
    app()
