"""The default sampler's Hamiltonian move, compiled. It leaves prior × evidence^power invariant.

The curvature changes from place to place by orders of magnitude, so no one step size serves. Each group of
coordinates has its own: an auxiliary variable, log-normal around a local estimate, whose density enters the
Metropolis ratio.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcprobe.rgp.density import State, Target, accepts, evaluate, log_prior
from pcprobe.rgp.mesh import compiled
from pcprobe.rgp.model import Array

DIVERGED = 50.0  # a trajectory is given up once its energy has ranged over this many nats
STEP_SPREAD = 0.5  # standard deviation of the log step size
NUDGE = 0.01  # of y, in units of σ


class Geometry(NamedTuple):
    """What a trajectory on one rung is told of the density's shape."""

    axes: Array  # a rotation of the input weights, and its inverse; momenta and forces are along its axes
    groups: NDArray[np.intp]  # of each coordinate
    shares: Array  # for each group, roughly its greatest curvature over the sum of them all
    units: Array  # the scale of each coordinate
    step: float  # in those units, before the local estimate
    steps: float  # in the average trajectory


@compiled
def _turn(vector: Array, axes: Array, rows: int) -> None:
    """Multiply each row of the input weights, with which `vector` begins, by the matrix `axes`."""
    size = len(axes)
    turned = np.dot(vector[: rows * size].reshape(rows, size), axes)
    for r in range(rows):
        for j in range(size):
            vector[r * size + j] = turned[r, j]


@compiled
def force(point: Array, power: float, target: Target, axes: Array) -> tuple[Array, float, float]:
    """The gradient of the log density, that density, and the log evidence."""
    gradient, of_evidence = np.empty(len(point)), np.zeros(len(point))
    log_evidence = evaluate(point, target, of_evidence)[0].log_evidence
    density = log_prior(point, target, gradient) + power * log_evidence
    for k in range(len(point)):
        gradient[k] += power * of_evidence[k]
    _turn(gradient, axes[0], target.sizes.hidden_rows)
    return gradient, density, log_evidence


@compiled
def _log_stiffness(state: State, gradient: Array, target: Target, geometry: Geometry, signs: Array) -> Array:
    """For each group, the log of a rough estimate of its highest frequency.

    How the force answers a nudge to y, with random signs, gives the diagonal of the Fisher information.
    """
    y, nudge = target.y.copy(), NUDGE * np.exp(0.5 * state.point[-1])
    for i in range(len(y)):
        y[i] += nudge * signs[i]
    answer = force(state.point, state.power, Target(y, *target[1:]), geometry.axes)[0]
    stiffness = np.ones(len(geometry.shares))
    for k, group in enumerate(geometry.groups):
        information = ((answer[k] - gradient[k]) / NUDGE) ** 2 / state.power
        stiffness[group] += geometry.shares[group] * geometry.units[k] ** 2 * information
    for group in range(len(stiffness)):
        stiffness[group] = 0.5 * np.log(stiffness[group])
    return stiffness


@compiled
def _log_step_ratio(offsets: Array, before: Array, after: Array) -> float:
    """The log density of the step sizes under the stiffness at a trajectory's end, less that at its start."""
    total = 0.0
    for group, offset in enumerate(offsets):
        total += 0.5 * (offset**2 - (offset + (after[group] - before[group]) / STEP_SPREAD) ** 2)
    return total


@compiled
def glide(
    state: State, target: Target, geometry: Geometry, rng: np.random.Generator
) -> tuple[State, float, Array]:
    """For tuning, also returns the chance of acceptance by the energy alone, and the force at the start."""
    point, power, size = state.point.copy(), state.power, len(state.point)
    first, density, log_evidence = force(point, power, target, geometry.axes)
    signs, offsets = np.empty(len(target.y)), np.empty(len(geometry.shares))
    for i in range(len(signs)):
        signs[i] = 1.0 if rng.random() < 0.5 else -1.0
    for group in range(len(offsets)):
        offsets[group] = rng.standard_normal()
    stiffness = _log_stiffness(state, first, target, geometry, signs)

    momentum, drift, step = np.empty(size), np.empty(size), np.empty(size)
    gradient, before = first, -density
    for k, group in enumerate(geometry.groups):
        step[k] = geometry.step * geometry.units[k] * np.exp(STEP_SPREAD * offsets[group] - stiffness[group])
        momentum[k] = rng.standard_normal()
        before += 0.5 * momentum[k] ** 2
    energy = lowest = highest = before
    for _ in range(1 + int((0.5 + rng.random()) * geometry.steps)):
        for k in range(size):
            momentum[k] += 0.5 * step[k] * gradient[k]
            drift[k] = step[k] * momentum[k]
        _turn(drift, geometry.axes[1], target.sizes.hidden_rows)
        for k in range(size):
            point[k] += drift[k]
        gradient, density, log_evidence = force(point, power, target, geometry.axes)
        energy = -density
        for k in range(size):
            momentum[k] += 0.5 * step[k] * gradient[k]
            energy += 0.5 * momentum[k] ** 2
        # The reversed trajectory has the same range, so giving up by it keeps the move reversible.
        lowest, highest = min(lowest, energy), max(highest, energy)
        if not (np.isfinite(energy) and highest - lowest < DIVERGED):
            return state, 0.0, first

    proposed = State(point, log_evidence, power)
    of_steps = _log_step_ratio(
        offsets, stiffness, _log_stiffness(proposed, gradient, target, geometry, signs)
    )
    chosen = proposed if accepts(before - energy + of_steps, rng) else state
    return chosen, np.exp(min(before - energy, 0.0)), first
