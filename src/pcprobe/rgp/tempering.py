"""The default sampler: parallel tempering, on Hamiltonian Monte Carlo with (α, ξ) and L marginalised.

A chain is a ladder of points. Each rung samples prior × evidence^power. The first power is 1, and the smaller
ones lower the barriers that the data raise between modes. A sweep moves each point on its own rung (see
`moves`), and then offers neighbours a swap, even and odd pairs in turn. Draws come from the first rung.

The warm-up tunes each rung's step sizes, and the gaps between the powers.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pcprobe.rgp import model as priors
from pcprobe.rgp.density import Target, complete, log_evidence
from pcprobe.rgp.model import Array, Draw, Model, unpack
from pcprobe.rgp.moves import Ladder, Plan, move_rungs
from pcprobe.rgp.ring import ring_of

ACCEPTANCE = 0.6
SWAP_RATE = 0.3
HOTTEST_ROWS = 3.0  # no rung needs to be hotter than if it had this many observations


def make_target(model: Model, x: Array, y: Array, reference: Array | None = None) -> Target:
    """The readout is standardised over the `reference` inputs. By default they are x, if that varies."""
    if reference is None and (x == x[0]).all():
        reference = x[0] + np.vstack([np.eye(model.inputs), -np.eye(model.inputs)])
    scales, spreads = model.scales, model.sizes.output_rows
    means = np.r_[np.zeros(model.dimension), np.full(spreads, np.log(scales.spread)), 0.0]
    sds = np.r_[np.ones(model.dimension), np.full(spreads, priors.LOG_SPREAD_SD), np.inf]
    mean, sd = unpack(means[: model.dimension], model.sizes), unpack(sds[: model.dimension], model.sizes)
    mean.logs[1:], mean.beta[2] = (priors.LOG_R1_MEAN, priors.LOG_R2_MEAN), scales.slope_mean
    sd.logs[:], sd.beta[2] = (np.inf, priors.LOG_R1_SD, priors.LOG_R2_SD), scales.slope_sd
    sd.bias[:] = scales.bias_sd
    return Target(
        y=y.T.flatten(),
        sizes=model.sizes,
        ring=ring_of(model),
        x=np.array((x if reference is None else np.vstack([x, reference])).T, order="C"),
        first_reference=0 if reference is None else len(x),
        spike_variance=float(model.spike_variance),
        noise_shape=float(model.noise_shape),
        noise_scale=float(model.noise_scale),
        coefficient_sd=scales.coefficient_sd,
        means=means,
        sds=sds,
    )


def _principal_axes(x: Array) -> Array:
    """Along these, the input weights are nearly independent. Ties and signs are not left to rounding."""
    uneven = np.sqrt(np.arange(1, len(x) + 1) / len(x))
    axes = np.linalg.eigh(x @ x.T + 0.01 * np.diag(uneven))[1]
    return axes * np.where(uneven @ axes < 0, -1.0, 1.0)


def _plan(model: Model, target: Target, steps: int) -> Plan:
    everything = np.arange(len(target.means))
    p, extra = unpack(everything[: model.dimension], model.sizes), everything[model.dimension :]
    layers = [np.r_[bias, w.ravel()] for bias, w in zip(p.bias, [*p.w_hidden, p.w_out], strict=True)]
    g, link = np.r_[p.logs[1:], p.beta, p.table.ravel()], np.r_[p.bias_out, extra[:-1]]
    blocks = [p.w_in, *layers, link, g, np.r_[g, *layers], p.logs[1:]]
    axes = _principal_axes(target.x)
    return Plan(
        axes=np.array([axes, axes.T]),
        # The hidden layers have a few stiff directions, which come and go. The rest are all about as stiff.
        groups=np.isin(everything, np.r_[p.w_in.ravel(), p.bias_out, extra]).astype(np.intp),
        shares=np.array([1.0, model.inputs**-0.5]),
        steps=steps,
        blocks=np.array([np.isin(everything, block) for block in blocks]),
    )


def _pooling(model: Model, size: int) -> NDArray[np.intp]:
    """A label for each coordinate. Those that trade places as a chain moves share one, for tuning."""
    labels = np.arange(size)
    p = unpack(labels[: model.dimension], model.sizes)
    p.w_in[:] = p.w_in[0]
    p.w_hidden[:] = p.w_hidden[:, :1, :1]
    p.bias[:] = p.bias[:, :1]
    p.w_out[:] = p.w_out[0, 0]
    p.table[:, 2::2] = p.table[:, 1::2]
    return np.unique(labels, return_inverse=True)[1]


def log_swap_odds(powers: Array, log_evidence: Array) -> Array:
    """For each pair of neighbouring rungs."""
    return (powers[:-1] - powers[1:]) * (log_evidence[1:] - log_evidence[:-1])


@dataclass(eq=False)
class TemperedChain:
    model: Model
    target: Target
    points: Array  # (rungs, coordinates); see `density`
    rng: np.random.Generator
    steps: int  # leapfrog steps in the average trajectory of the first rung
    cooling: int = 0  # the first sweeps of the warm-up, over which the whole ladder cools from its hottest

    def __post_init__(self) -> None:
        rungs, size = self.points.shape
        self.plan, self.pools = _plan(self.model, self.target, self.steps), _pooling(self.model, size)
        self.widest = np.minimum(self.target.sds, 2.0)
        self.span = np.log(max(len(self.target.y) / HOTTEST_ROWS, 4.0))  # of the log powers, at most
        self.ladder = Ladder(
            points=self.points,
            log_evidence=np.array([log_evidence(point, self.target) for point in self.points]),
            powers=np.exp(-np.linspace(0, self.span, rungs)),
            units=np.tile(self.widest, (rungs, 1)),
            step=np.full(rungs, 0.3),
        )
        self.sweeps = self.tuned = 0

    @property
    def draw(self) -> Draw:
        """The first rung's parameters, with a new draw of L and (α, ξ)."""
        theta, coefficients = complete(self.points[0], self.target, self.rng)
        return Draw(theta, coefficients, float(np.exp(self.points[0, -1])))

    def sweep(self, *, tune: bool = False) -> None:
        """Update everything once. A sweep that tunes its proposals belongs to the warm-up."""
        ladder = self.ladder
        if tune and self.tuned < self.cooling:
            heat = np.exp(self.span * (1 - self.tuned / self.cooling))
            ladder = ladder._replace(powers=ladder.powers / heat)
        chances, forces = move_rungs(ladder, self.target, self.plan, self.rng)
        odds, order = log_swap_odds(ladder.powers, ladder.log_evidence), np.arange(len(ladder.powers))
        for rung in range(self.sweeps % 2, len(odds), 2):
            if odds[rung] > -self.rng.standard_exponential():
                order[rung], order[rung + 1] = rung + 1, rung
        ladder.points[:], ladder.log_evidence[:] = ladder.points[order], ladder.log_evidence[order]
        self.sweeps += 1
        if tune:
            self._tune(chances, forces, np.exp(np.minimum(odds, 0.0)))

    def _tune(self, chances: Array, forces: Array, swap_chances: Array) -> None:
        self.tuned += 1
        ladder, rate = self.ladder, (self.tuned + 3) ** -0.6
        ladder.step[:] *= np.exp(2 * rate * (chances - ACCEPTANCE))

        # A Gaussian's standard deviation is 0.8 over its mean absolute force. A wild force is capped.
        sums = np.array([np.bincount(self.pools, np.abs(force)) for force in forces])
        pull = np.fmin((sums / np.bincount(self.pools))[:, self.pools] / 0.8, 10 / ladder.units)
        weight = min(0.5, 3 / self.tuned)
        ladder.units[:] = np.minimum(1 / ((1 - weight) / ladder.units + weight * pull), self.widest)

        gaps = -np.diff(np.log(ladder.powers)) * np.exp(rate * (swap_chances - SWAP_RATE))
        ladder.powers[1:] = np.exp(-np.cumsum(gaps) * self.span / max(gaps.sum(), self.span))
