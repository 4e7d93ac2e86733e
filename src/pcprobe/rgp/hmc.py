"""The sampler `hmc`: Hamiltonian Monte Carlo on whitened parameters, with (α, ξ) and L marginalised.

A sweep moves all of θ along one trajectory, draws L from its exact conditional, redraws (α, ξ), refreshes
some innovations and draws σ².

The curvature of the posterior changes with the network's gain by orders of magnitude, so no one step size
serves. It is an auxiliary variable instead, log-normal around a local estimate, and its density enters the
Metropolis ratio.
"""

from dataclasses import dataclass

import numpy as np

from pcprobe.rgp import anchors
from pcprobe.rgp.chain import Chain
from pcprobe.rgp.hidden import project
from pcprobe.rgp.leapfrog import Problem, force, integrate
from pcprobe.rgp.mesh import tabulate
from pcprobe.rgp.model import LOG_TERMS_PRIOR, TERMS, Array, count_sparse, draw_innovations, log_prior, unpack
from pcprobe.rgp.output import Regression, draw_noise, evaluate

ACCEPTANCE = 0.65
STEP_SPREAD = 0.5  # standard deviation of the log step size
PROBES = 4
NUDGE = 0.01  # the size of a probe, in standard deviations
POWER = 0.4  # step ∝ curvature^-POWER; short of ½, because the curvature does not hold still


@dataclass(eq=False, kw_only=True)
class HamiltonianChain(Chain):
    steps: int  # leapfrog steps in the average trajectory

    def __post_init__(self) -> None:
        super().__post_init__()
        model = self.model
        self.step_size = 0.4
        self.floor = np.ones(model.dimension)  # the prior's part of the curvature
        self.floor[: count_sparse(model.sizes)] = max(1.0, 0.1 / model.spike_variance)
        self.curvature = self.floor.copy()
        self.tuned = 0
        self.z = project(model, self.draw.theta, self.x, self.innovations)
        self._place_anchors(np.ones(model.inputs))
        self.biases = np.zeros(model.dimension)  # marks them within θ
        marks = unpack(self.biases, model.sizes)
        marks.bias[:] = marks.bias_out[:] = 1

    def sweep(self, *, tune: bool = False) -> None:
        draw, rng = self.draw, self.rng
        regression = self._move_theta(tune)
        terms = TERMS[self._choose(regression.log_evidence + LOG_TERMS_PRIOR)]
        draw.coefficients = regression.draw(terms, rng)
        self._refresh_innovations()
        draw.noise = draw_noise(self.model, self.y - evaluate(self.z, draw.coefficients), rng)

    def problem(self, anchor: Array) -> Problem:
        layers, rows, width = self.innovations.shape
        innovations = np.zeros((layers, width, rows + 1))
        innovations[..., :rows] = self.innovations.transpose(0, 2, 1)
        return Problem(
            sizes=self.model.sizes,
            ladders=tabulate(self.model),
            spike_variance=float(self.model.spike_variance),
            slope_scale=float(self.model.slope_scale),
            x=np.ascontiguousarray(np.vstack([self.x, anchor]).T),
            y=self.y.T.flatten(),
            innovations=innovations,
            noise=self.draw.noise,
            tilt=np.zeros(self.model.dimension),
        )

    def log_density(self, theta: Array, regression: Regression) -> float:
        return log_prior(self.model, theta) + np.logaddexp.reduce(regression.log_evidence + LOG_TERMS_PRIOR)

    def _choose(self, log_odds: Array) -> int:
        return int(np.argmax(log_odds + self.rng.gumbel(size=len(log_odds))))

    def _place_anchors(self, direction: Array) -> None:
        self.anchors = anchors.place(self.x, direction)
        self.log_chances = anchors.log_chances(self.model, self.draw.theta, self.anchors)

    def _move_theta(self, tune: bool) -> Regression:
        draw, rng = self.draw, self.rng
        if tune:
            self._place_anchors(unpack(draw.theta, self.model.sizes).w_in[0])
        anchor = self._choose(self.log_chances)
        problem = self.problem(self.anchors[anchor])
        probes = [self._probe(problem) for _ in range(PROBES)]
        information = _information(draw.theta, problem, probes)
        if tune:
            self._tune_curvature(information)
        stiffness, offset = self._log_stiffness(information), rng.standard_normal()
        step = self.step_size * np.exp(STEP_SPREAD * offset - stiffness) / self.curvature**POWER

        current = Regression(self.z, self.y, draw.noise)
        theta, momentum = draw.theta.copy(), rng.standard_normal(len(draw.theta))
        before = self.log_density(theta, current) - 0.5 * (momentum @ momentum + offset**2)
        accepted = integrate(theta, momentum, step, int(rng.integers(1, 2 * self.steps)), problem)
        if accepted:
            z = project(self.model, theta, self.x, self.innovations)
            proposed = Regression(z, self.y, draw.noise)
            offset += (self._log_stiffness(_information(theta, problem, probes)) - stiffness) / STEP_SPREAD
            after = self.log_density(theta, proposed) - 0.5 * (momentum @ momentum + offset**2)
            log_chances = anchors.log_chances(self.model, theta, self.anchors)
            if accepted := bool(self.accepts(after - before + (log_chances - self.log_chances)[anchor])):
                draw.theta, self.z, self.log_chances, current = theta, z, log_chances, proposed
        if tune:
            self.step_size *= np.exp((accepted - ACCEPTANCE) / np.sqrt(self.tuned + 3))
        return current

    def _probe(self, problem: Problem) -> Problem:
        """Nudge y, and the prior mean of the biases: once anchored, they act on the rest of θ as data do."""
        y = self.rng.normal(problem.y, NUDGE * np.sqrt(problem.noise))
        return problem._replace(y=y, tilt=NUDGE * self.biases * self.rng.standard_normal(len(self.biases)))

    def _log_stiffness(self, information: Array) -> float:
        """The log of a rough estimate of the highest frequency of the scaled dynamics."""
        return 0.5 * np.log1p((information / self.curvature ** (2 * POWER)).sum())

    def _tune_curvature(self, information: Array) -> None:
        """Follow the curvature, pooled over entries that trade places as the chain moves."""
        pooled = information.copy()
        p = unpack(pooled, self.model.sizes)
        for block in (p.w_in, p.w_hidden, p.bias, p.w_out, p.table):
            block[:] = block.mean(axis=-1, keepdims=True)
        self.tuned += 1
        self.curvature += (self.floor + pooled - self.curvature) * min(1.0, 3 / self.tuned)

    def _refresh_innovations(self) -> None:
        """Propose e from its prior for a quarter of the rows. It seldom matters, and is dear to evaluate."""
        draw, rows = self.draw, self.rng.permutation(len(self.x))[::4]
        fresh = draw_innovations(self.model, len(rows), self.rng)
        z = project(self.model, draw.theta, self.x[rows], fresh)
        old, new = self.y[rows] - evaluate(np.stack([self.z[rows], z]), draw.coefficients)
        moved = self.accepts((old**2 - new**2).sum(axis=1) / (2 * draw.noise))
        self.innovations[:, rows[moved]], self.z[rows[moved]] = fresh[:, moved], z[moved]


def _information(theta: Array, problem: Problem, probes: list[Problem]) -> Array:
    """The diagonal of the Fisher information, from how the force answers the probes."""
    forces = np.array([force(theta, each, False)[0] for each in (problem, *probes)])
    return ((forces[1:] - forces[0]) ** 2).mean(axis=0) / NUDGE**2
