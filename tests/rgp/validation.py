"""Two tests that a sampler has the model's posterior as its target.

Both take a function that builds a chain, so that they can be pointed at a broken one.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

from pcprobe.rgp.chain import Chain
from pcprobe.rgp.hidden import project
from pcprobe.rgp.model import LOG_SPREAD_SD, Array, Draw, Model, draw_innovations, draw_prior, unpack
from pcprobe.rgp.output import log_normal, regress, simulate

ChainFactory = Callable[[Model, Array, Array, Draw, Array, np.random.Generator], Chain]


def _statistics(model: Model, x: Array, y: Array, draw: Draw, innovations: Array) -> dict[str, float]:
    """Functions of the state with light tails, one or two for each kind of parameter."""
    p, fitted = unpack(draw.theta, model.sizes), regress(model, draw, x, innovations)
    blocks = {"e": innovations, "coefficients": draw.coefficients, **p._asdict()}
    del blocks["logs"]
    if model.exact:  # The readout has heavy tails, but its result does not.
        z = project(model, draw.theta, x)
        del blocks["e"]
        blocks |= {"w_out": np.log(z.std(axis=0) / model.scales.spread), "bias_out": z.mean(axis=0)}
    return {
        **{f"{name}²": np.vdot(block, block) / block.size for name, block in blocks.items()},
        **dict(zip(("log σ_g²", "log r₁", "log r₂"), p.logs, strict=True)),
        "log σ²": np.log(draw.noise),
        "L": draw.terms,
        "prediction": np.arcsinh(fitted[0, 0]),
        "log-likelihood": log_normal(y, fitted, np.sqrt(draw.noise)).sum(),
    }


def _standardise(model: Model, theta: Array, x: Array, rng: np.random.Generator) -> None:
    """Scale w̃ so that z has a log-normal spread, and shift b̃ so that z has the mean that b̃ was."""
    p, z = unpack(theta, model.sizes), project(model, theta, x)
    gain = (
        rng.lognormal(np.log(model.scales.spread), LOG_SPREAD_SD, len(p.w_out))
        / z.std(axis=0)[: len(p.w_out)]
    )
    if not model.per_unit:
        gain *= np.sign(np.cov(z[:, 0], x @ p.w_in[0])[0, 1])
    p.w_out[:] *= gain[:, None]
    p.bias_out[:] -= gain * (z.mean(axis=0) - p.bias_out)


def _joint_draw(model: Model, x: Array, rng: np.random.Generator) -> tuple[Array, Draw, Array]:
    draw, innovations = draw_prior(model, rng), draw_innovations(model, len(x), rng)
    if model.exact:
        _standardise(model, draw.theta, x, rng)
    return simulate(model, draw, x, innovations, rng), draw, innovations


def geweke(
    factory: ChainFactory, model: Model, x: Array, *, chains: int, sweeps: int, seed: int
) -> pd.Series:
    """z-scores between direct draws of (parameters, y) and chains that alternate a sweep with a new y.

    Each chain starts at a direct draw and gives one average, so the errors allow for any autocorrelation.
    """
    rng = np.random.default_rng(seed)
    direct = pd.DataFrame(_statistics(model, x, *_joint_draw(model, x, rng)) for _ in range(chains * sweeps))
    averages = []
    for _ in range(chains):
        chain, trace = factory(model, x, *_joint_draw(model, x, rng), rng), []
        for _ in range(sweeps):
            chain.sweep()
            trace.append(list(_statistics(model, x, chain.y, chain.draw, chain.innovations).values()))
            chain.y = simulate(model, chain.draw, x, chain.innovations, rng)
        averages.append(np.mean(trace, axis=0))
    return pd.Series(stats.ttest_ind(averages, direct, equal_var=False).statistic, direct.columns)


def calibration(
    factory: ChainFactory, model: Model, x: Array, *, datasets: int, draws: int, thin: int, seed: int
) -> pd.Series:
    """Simulation-based calibration: p-values that the truth's rank among posterior draws is uniform.

    Chains start at a prior draw of their own, and keep every `thin`-th sweep. Ties are broken at random.
    """
    rng = np.random.default_rng(seed)
    ranks = []
    for _ in range(datasets):
        y, truth, innovations = _joint_draw(model, x, rng)
        chain = factory(model, x, y, *_joint_draw(model, x, rng)[1:], rng)
        rows = [_statistics(model, x, y, truth, innovations)]
        for _ in range(draws):
            for _ in range(thin):
                chain.sweep()
            rows.append(_statistics(model, x, y, chain.draw, chain.innovations))
        values = np.array([list(row.values()) for row in rows])
        ranks.append((values[1:] < values[0]).sum(axis=0) + rng.integers((values == values[0]).sum(axis=0)))
    counts = [np.bincount(column, minlength=draws + 1) for column in np.transpose(ranks)]
    return pd.Series(stats.chisquare(counts, axis=1).pvalue, list(rows[0]))
