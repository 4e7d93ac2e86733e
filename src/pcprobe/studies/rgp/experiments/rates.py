"""The limit of the log-likelihood ratio, and the split of the free energy, at fixed parameters with e = 0.

Inputs are drawn from a finite population, so that every expectation over them is exact.
"""

from itertools import product

import numpy as np
import pandas as pd

from pcprobe.rgp.hidden import project
from pcprobe.rgp.model import Array, Model, draw_prior
from pcprobe.rgp.output import Regression, basis, log_normal
from pcprobe.studies.rgp.experiments.divergence import kl_rate
from pcprobe.studies.rgp.experiments.problems import stream

POPULATION, INPUTS = 256, 3
NOISE_RATIO = 2.25  # σ²/σ₀²


def _complexity(mean: Array, covariance: Array) -> float:
    """KL(N(mean, covariance) ‖ N(0, I))."""
    return 0.5 * (np.trace(covariance) + mean @ mean - len(mean) - np.linalg.slogdet(covariance)[1])


class _Case:
    """A true model from the prior, and a rival with the same hidden layers, another f and more noise."""

    def __init__(self, outputs: int, rng: np.random.Generator) -> None:
        model = Model(INPUTS, outputs)
        truth = draw_prior(model, rng)
        self.z = project(model, truth.theta, rng.standard_normal((POPULATION, INPUTS)))
        self.psi = basis(self.z.ravel(), truth.terms).T.reshape(POPULATION, outputs, -1)
        self.outputs, self.terms = outputs, truth.terms
        self.true_means, self.true_noise = self.psi @ truth.coefficients, truth.noise
        self.noise = NOISE_RATIO * truth.noise
        shift = 0.5 * truth.noise / (self.psi**2).sum(axis=2).mean()
        self.rival = rng.normal(truth.coefficients, np.sqrt(shift))
        self.spread = shift * np.eye(len(self.rival))

    def squared_error(
        self, mean: Array, covariance: Array, rows: np.ndarray | slice, targets: Array
    ) -> float:
        """Summed over outputs, and averaged over rows and over coefficients from N(mean, covariance)."""
        psi = self.psi[rows]
        return float((((psi @ mean - targets) ** 2).sum() + ((psi @ covariance) * psi).sum()) / len(psi))

    def rate(self, mean: Array, covariance: Array, outputs: int) -> float:
        error = self.squared_error(mean, covariance, slice(None), self.true_means)
        return float(kl_rate(error, self.noise, self.true_noise, outputs))

    def measure(self, n: int, rng: np.random.Generator) -> dict[str, float]:
        rows = rng.integers(POPULATION, size=n)
        y = rng.normal(self.true_means[rows], np.sqrt(self.true_noise))
        log_truth = log_normal(y, self.true_means[rows], np.sqrt(self.true_noise)).sum()
        log_rival = log_normal(y, self.psi[rows] @ self.rival, np.sqrt(self.noise)).sum()
        observed, point = (log_truth - log_rival) / n, 0 * self.spread

        def free_energy(mean: Array, covariance: Array) -> float:
            misfit = self.squared_error(mean, covariance, rows, y) / self.noise
            return 0.5 * n * (misfit + self.outputs * np.log(2 * np.pi * self.noise)) + _complexity(
                mean, covariance
            )

        regression, size = Regression(self.z[rows], y, self.noise), len(self.rival)
        root = np.linalg.inv(regression.root[:size, :size])
        posterior = regression.coefficients(self.terms, np.zeros(size)), root @ root.T
        log_evidence, q = regression.log_evidence[self.terms - 1], (self.rival, self.spread)
        split = self.rate(*q, self.outputs) + (_complexity(*q) - log_truth) / n
        return {
            "error": observed - self.rate(self.rival, point, self.outputs),
            "printed_error": observed - self.rate(self.rival, point, 1),
            "remainder": free_energy(*q) / n - split,
            "gap": free_energy(*q) + log_evidence,
            "posterior_gap": free_energy(*posterior) + log_evidence,
        }


def run(replicate: int, *, sizes: list[int], datasets: int) -> pd.DataFrame:
    """Root mean squares over data sets, but the smallest gap F + log evidence of the fixed q."""
    rng = stream(replicate, "rates")
    cases, table = [_Case(outputs, rng) for outputs in (1, 3)], []
    for case, n in product(cases, sizes):
        values = pd.DataFrame(case.measure(n, rng) for _ in range(datasets))
        table.append({"outputs": case.outputs, "n": n, **(values**2).mean() ** 0.5, "gap": values.gap.min()})
    return pd.DataFrame(table)
