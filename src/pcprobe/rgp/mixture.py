"""Predictive distributions: an equal mixture of Gaussians, one for each posterior draw."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize.elementwise import find_root
from scipy.special import logsumexp, ndtr, ndtri

from pcprobe.errors import InputError
from pcprobe.rgp.model import Array
from pcprobe.rgp.output import log_normal


@dataclass(frozen=True)
class Mixture:
    """`means` is shaped (components, rows) or (components, rows, outputs), and `sds` broadcasts to it."""

    means: Array
    sds: Array

    def mean(self) -> Array:
        return self.means.mean(axis=0)

    def std(self) -> Array:
        return np.sqrt(self.means.var(axis=0) + (self.sds**2).mean(axis=0))

    def log_density(self, y: ArrayLike) -> Array:
        """One value for each row, joint over the outputs."""
        each = log_normal(self._targets(y), self.means, self.sds)
        return logsumexp(each.reshape(*each.shape[:2], -1).sum(axis=2), axis=0) - np.log(len(each))

    def cdf(self, y: ArrayLike) -> Array:
        return ndtr((self._targets(y) - self.means) / self.sds).mean(axis=0)

    def quantile(self, probability: float) -> Array:
        if not 0 < probability < 1:
            raise InputError(f"A quantile needs a probability between 0 and 1, not {probability}.")
        means, sds = (a.reshape(len(a), -1) for a in np.broadcast_arrays(self.means, self.sds))
        each = means + sds * ndtri(probability)
        root = find_root(
            lambda y, i: ndtr((y - means[:, i]) / sds[:, i]).mean(axis=0) - probability,
            ((each - sds).min(axis=0), (each + sds).max(axis=0)),
            args=(np.arange(means.shape[1]),),
        )
        return root.x.reshape(self.means.shape[1:])

    def _targets(self, y: ArrayLike) -> Array:
        targets = np.asarray(y, dtype=np.float64)
        if targets.shape != self.means.shape[1:]:
            raise InputError(f"y has shape {targets.shape}, but the predictions have {self.means.shape[1:]}.")
        return targets
