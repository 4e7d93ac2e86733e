"""The paper's sampler: Gibbs steps, additive transformation-based moves, and split and merge moves on L.

It works on the units h and the table D themselves. They pin each other and the weights to within the
table's tiny variance, so it barely moves; it is here as the baseline and as a second opinion on `hmc`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from pcprobe.rgp.chain import Chain
from pcprobe.rgp.hidden import Network, features, input_factor, layer_factor
from pcprobe.rgp.model import (
    AMPLITUDE_SCALE,
    AMPLITUDE_SHAPE,
    LOG_TERMS_PRIOR,
    MAX_TERMS,
    Array,
    log_prior_rates,
    slab_probability,
)
from pcprobe.rgp.output import Regression, draw_noise, evaluate, log_normal

ACCEPTANCE = 0.44
SPLIT_SD = 0.7


@dataclass(frozen=True)
class Layer:
    """One layer's conditional distribution, given the layer below."""

    mean: Array
    sd: Array

    def log_density(self, h: Array) -> Array:
        return log_normal(h, self.mean, self.sd).sum(axis=1)


def log_split_ratio(terms: int, last: float, u: float) -> float:
    """The log acceptance ratio, less the likelihood's part, of splitting the last ξ into ξ + u and ξ − u."""
    prior = log_normal(last + u, 0, 1) + log_normal(last - u, 0, 1) - log_normal(last, 0, 1)
    jacobian = np.log(2)
    return LOG_TERMS_PRIOR[terms] - LOG_TERMS_PRIOR[terms - 1] + prior + jacobian - log_normal(u, 0, SPLIT_SD)


class TransformationChain(Chain):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.net = Network(self.model, self.draw.theta)
        self.h = self.net.forward(self.x, self.innovations)[1]
        self.layers: list[Layer] = []
        self.scales: dict[tuple[str, int], float] = {}
        self.tuned, self.tuning = 0, False

    def sweep(self, *, tune: bool = False) -> None:
        self.tuning = tune
        if tune:
            self.tuned += 1
        self._draw_table()
        self._draw_amplitude()
        self._move_rates()
        for t in range(len(self.h)):
            self._move_weights(t)
            self._move_units(t)
        self._move_output()
        self.innovations = np.array([(h - c.mean) / c.sd for h, c in zip(self.h, self.layers, strict=True)])

    def _step(self, block: tuple[str, int], shape: tuple[int, ...]) -> Array:
        """One ε = |N(0, 1)| for each row of `shape`, with a fair sign for each entry."""
        epsilon = np.abs(self.rng.standard_normal((*shape[:-1], 1)))
        return np.copysign(self.scales.setdefault(block, 0.5) * epsilon, self.rng.random(shape) - 0.5)

    def _tune(self, block: tuple[str, int], rate: float) -> None:
        if self.tuning:
            self.scales[block] *= np.exp(3 * (rate - ACCEPTANCE) / np.sqrt(self.tuned + 8))

    def _move(
        self, block: tuple[str, int], values: Array, before: float, density: Callable[[], float]
    ) -> bool:
        """An additive move of a view into θ, which is restored on rejection."""
        old = values.copy()
        values += self._step(block, (values.size,)).reshape(values.shape)
        accepted = bool(self.accepts(density() - before))
        if not accepted:
            values[:] = old
        self._tune(block, accepted)
        return accepted

    def _below(self, t: int) -> Array:
        return self.h[t - 1] if t else self.x

    def _condition(self, net: Network, t: int, below: Array) -> Layer:
        return Layer(*net.moments(t, net.preactivation(t, below)))

    def _log_likelihood(self, z: Array, coefficients: Array) -> Array:
        return -((self.y - evaluate(z, coefficients)) ** 2).sum(axis=1) / (2 * self.draw.noise)

    def _draw_table(self) -> None:
        """(β, D) from their joint Gaussian regression on h."""
        model, p, amplitude = self.model, self.net.p, self.net.amplitude
        size = 3 + p.table.size
        precision, score, designs = np.eye(size), np.zeros(size), []
        for t, mixing in enumerate(amplitude * layer_factor(model, p.logs[1]).root):
            z = self.net.preactivation(t, self._below(t)).ravel()
            phi, v = features(model, z, p.logs[2])
            sd = amplitude * np.sqrt(v)
            eta = np.ones_like(z), np.full_like(z, model.times[t]), model.slope_scale * z
            design = np.column_stack([*eta, phi]) / sd[:, None]
            # The map from (β, U) to β and this layer's curve.
            lift = np.eye(3 + model.grid_points, size)
            lift[3:, 3:] = (mixing[:, None] * np.eye(model.grid_points)[:, None]).reshape(-1, size - 3)
            precision += lift.T @ (design.T @ design) @ lift
            score += lift.T @ (design.T @ (self.h[t].ravel() / sd))
            designs.append((design, lift, sd.reshape(self.h[t].shape)))
        root = np.linalg.cholesky(precision)
        values = cho_solve((root, True), score) + solve_triangular(root.T, self.rng.standard_normal(size))
        self.draw.theta[-size:] = values
        self.layers = [Layer((a @ (lift @ values)).reshape(sd.shape) * sd, sd) for a, lift, sd in designs]

    def _draw_amplitude(self) -> None:
        """σ_g² given D and h."""
        p = self.net.p
        parts = [p.table, *((h - c.mean) / c.sd for h, c in zip(self.h, self.layers, strict=True))]
        scale = AMPLITUDE_SCALE + 0.5 * np.exp(p.logs[0]) * sum((part**2).sum() for part in parts)
        variance = scale / self.rng.gamma(AMPLITUDE_SHAPE + 0.5 * sum(part.size for part in parts))
        growth = np.sqrt(variance / np.exp(p.logs[0]))
        p.logs[0] = np.log(variance)
        p.table[:] /= growth
        self.layers = [replace(c, sd=c.sd * growth) for c in self.layers]
        self.net = Network(self.model, self.draw.theta)

    def _move_rates(self) -> None:
        """log r₁ and log r₂ given D and h."""
        model, p = self.model, self.net.p
        table = layer_factor(model, p.logs[1]).root @ p.table @ input_factor(model, p.logs[2]).root
        proposed = self.layers

        def whiten() -> float:
            """Express the same D under the current rates, and return their joint log density."""
            over_t, over_z = layer_factor(model, p.logs[1]), input_factor(model, p.logs[2])
            p.table[:] = over_t.inverse_root @ table @ over_z.inverse_root
            volume = model.grid_points * over_t.log_determinant + len(self.h) * over_z.log_determinant
            return log_prior_rates(p.logs) - 0.5 * (volume + (p.table**2).sum())

        def with_units() -> float:
            nonlocal proposed
            prior, net = whiten(), Network(model, self.draw.theta)
            proposed = [self._condition(net, t, self._below(t)) for t in range(len(self.h))]
            return prior + units(proposed)

        def units(layers: list[Layer]) -> float:
            return sum(c.log_density(h).sum() for h, c in zip(self.h, layers, strict=True))

        self._move(("r1", 0), p.logs[1:2], whiten(), whiten)
        if self._move(("r2", 0), p.logs[2:], whiten() + units(self.layers), with_units):
            self.layers = proposed
        whiten()
        self.net = Network(model, self.draw.theta)

    def _move_weights(self, t: int) -> None:
        """The slab indicators, then w and b."""
        w, bias, spike = self.net.weights(t), self.net.p.bias[t], self.model.spike_variance
        variance = np.where(self.rng.random(w.shape) < slab_probability(w, spike), 1.0, spike)
        proposed = self.layers[t]

        def score(layer: Layer) -> float:
            return layer.log_density(self.h[t]).sum() - 0.5 * ((w**2 / variance).sum() + bias @ bias)

        def density() -> float:
            nonlocal proposed
            proposed = self._condition(self.net, t, self._below(t))
            return score(proposed)

        for name, values in (("w", w), ("b", bias)):
            if self._move((name, t), values, score(self.layers[t]), density):
                self.layers[t] = proposed

    def _move_units(self, t: int) -> None:
        """Each row of h is its own block."""
        h, net = self.h[t], self.net
        new = h + self._step(("h", t), h.shape)
        gain = self.layers[t].log_density(new) - self.layers[t].log_density(h)
        if t == self.model.depth:
            after, before = (
                self._log_likelihood(net.readout(top), self.draw.coefficients) for top in (new, h)
            )
            moved = self.accepts(gain + after - before)
        else:
            above, proposed = self.layers[t + 1], self._condition(net, t + 1, new)
            moved = self.accepts(
                gain + proposed.log_density(self.h[t + 1]) - above.log_density(self.h[t + 1])
            )
            above.mean[moved], above.sd[moved] = proposed.mean[moved], proposed.sd[moved]
        h[moved] = new[moved]
        self._tune(("h", t), moved.mean())

    def _move_output(self) -> None:
        draw, net = self.draw, self.net

        def density() -> float:
            prior = -0.5 * ((net.p.w_out**2).sum() + (net.p.bias_out**2).sum())
            return prior + self._log_likelihood(net.readout(self.h[-1]), draw.coefficients).sum()

        self._move(("w_out", 0), net.p.w_out, density(), density)
        self._move(("b_out", 0), net.p.bias_out, density(), density)
        z = net.readout(self.h[-1])
        self._move_terms(z)
        draw.coefficients = Regression(z, self.y, draw.noise).draw(draw.terms, self.rng)
        draw.noise = draw_noise(self.model, self.y - evaluate(z, draw.coefficients), self.rng)

    def _move_terms(self, z: Array) -> None:
        """Split the last ξ or merge the last two, with equal probability."""
        old, terms = self.draw.coefficients, self.draw.terms
        if self.rng.random() < 0.5:
            if terms == MAX_TERMS:
                return
            u = self.rng.normal(0, SPLIT_SD)
            new = np.append(old[:-1], [old[-1] + u, old[-1] - u])
            ratio = log_split_ratio(terms, old[-1], u)
        else:
            if terms == 1:
                return
            new = np.append(old[:-2], old[-2:].mean())
            ratio = -log_split_ratio(terms - 1, new[-1], (old[-2] - old[-1]) / 2)
        if self.accepts(ratio + (self._log_likelihood(z, new) - self._log_likelihood(z, old)).sum()):
            self.draw.coefficients = new
