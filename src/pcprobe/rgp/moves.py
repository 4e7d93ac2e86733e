"""What a sweep does on each rung, compiled: one trajectory, and then moves that need no gradient.

Those cost less than a leapfrog step each, and get a point out of places where no trajectory is accepted. All
leave prior × evidence^power invariant.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcprobe.rgp.density import State, Target, accepts, log_evidence, log_prior, slab_chance
from pcprobe.rgp.glide import Geometry, glide
from pcprobe.rgp.mesh import compiled
from pcprobe.rgp.model import Array, count_sparse

JUMPS = 12  # in a sweep, at a power of 1
SMALLEST_TURN = 0.03  # of a jump, in radians; a right angle is a new draw from the prior
STRETCH_SD = 0.4  # of the log of the factor


class Ladder(NamedTuple):
    """Each array has an entry for each rung."""

    points: Array
    log_evidence: Array
    powers: Array
    units: Array  # see `Geometry`
    step: Array


class Plan(NamedTuple):
    """What is the same on every rung. All but `blocks` are as in `Geometry`, with `steps` at a power of 1."""

    axes: Array
    groups: NDArray[np.intp]
    shares: Array
    steps: int
    blocks: NDArray[np.bool_]  # (blocks, coordinates): the sets that jump together


@compiled
def _metropolis(
    state: State, point: Array, log_ratio: float, target: Target, rng: np.random.Generator
) -> State:
    """`log_ratio` has every part of the acceptance ratio but the evidence's."""
    proposed = State(point, log_evidence(point, target), state.power)
    log_ratio += state.power * (proposed.log_evidence - state.log_evidence)
    return proposed if accepts(log_ratio, rng) else state


@compiled
def _log_prior_ratio(point: Array, old: Array, target: Target) -> float:
    unused = np.empty(len(point))
    return log_prior(point, target, unused) - log_prior(old, target, unused)


@compiled
def shake(state: State, target: Target, rng: np.random.Generator) -> State:
    """A random-walk step of log σ²."""
    point, precision = state.point.copy(), target.noise_shape + 0.5 * state.power * len(target.y)
    point[-1] += 2.4 * rng.standard_normal() / np.sqrt(precision)
    return _metropolis(state, point, _log_prior_ratio(point, state.point, target), target, rng)


@compiled
def stretch(state: State, target: Target, rng: np.random.Generator) -> State:
    """Scale one row of the input weights. The data fix its direction far more tightly than its length."""
    s, point = target.sizes, state.point.copy()
    start, log_factor = s.inputs * int(rng.random() * s.hidden_rows), STRETCH_SD * rng.standard_normal()
    for k in range(start, start + s.inputs):
        point[k] *= np.exp(log_factor)
    log_ratio = _log_prior_ratio(point, state.point, target) + s.inputs * log_factor
    return _metropolis(state, point, log_ratio, target, rng)


@compiled
def jump(state: State, target: Target, block: NDArray[np.bool_], rng: np.random.Generator) -> State:
    """Turn a block of coordinates towards a new draw from their prior (preconditioned Crank–Nicolson).

    A weight's prior is Gaussian once it is known to be in the spike or the slab, so that is drawn first.
    """
    point, sparse = state.point.copy(), count_sparse(target.sizes)
    angle = min(np.pi / 2, SMALLEST_TURN * (np.pi / SMALLEST_TURN) ** rng.random())
    kept, fresh = np.cos(angle), np.sin(angle)
    for k in range(len(point)):
        if block[k]:
            mean, sd = target.means[k], target.sds[k]
            if k < sparse and rng.random() > slab_chance(point[k], target.spike_variance):
                sd = np.sqrt(target.spike_variance)
            point[k] = mean + kept * (point[k] - mean) + fresh * sd * rng.standard_normal()
    return _metropolis(state, point, np.float64(0.0), target, rng)


@compiled
def move_rungs(ladder: Ladder, target: Target, plan: Plan, rng: np.random.Generator) -> tuple[Array, Array]:
    """Move each point and its log evidence in place. Returns what `glide` reports on each rung."""
    chances, forces = np.empty(len(ladder.points)), np.empty(ladder.points.shape)
    for rung, power in enumerate(ladder.powers):
        effort = np.sqrt(power)  # The density widens as the power falls, so fewer moves go as far.
        geometry = Geometry(
            plan.axes, plan.groups, plan.shares, ladder.units[rung], ladder.step[rung], plan.steps * effort
        )
        state = State(ladder.points[rung].copy(), ladder.log_evidence[rung], power)
        state, chances[rung], start = glide(state, target, geometry, rng)
        state = stretch(shake(state, target, rng), target, rng)
        for _ in range(2 + int(JUMPS * effort + rng.random())):
            state = jump(state, target, plan.blocks[int(rng.random() * len(plan.blocks))], rng)
        ladder.log_evidence[rung] = state.log_evidence
        for k in range(len(start)):
            ladder.points[rung, k], forces[rung, k] = state.point[k], start[k]
    return chances, forces
