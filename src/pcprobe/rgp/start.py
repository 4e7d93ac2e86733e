"""Where chains begin.

Most deep prior draws are flat or chaotic, and a chain started in one stays there for long. So a chain starts
from a prior draw that is adjusted to pass one promising projection of x through nearly unchanged.
"""

from heapq import nlargest
from operator import itemgetter

import numpy as np

from pcprobe.rgp.hidden import Network
from pcprobe.rgp.model import LOG_TERMS_PRIOR, TERMS, Array, Draw, Model, draw_prior, unpack
from pcprobe.rgp.output import Regression

SPREAD = 1.5  # of the argument of f, which the basis covers well
NOISE = 0.5
SEARCH_ROWS = 500
RANDOM_DIRECTIONS = 150
CLIMBERS = 5
CLIMB_RADII = np.geomspace(0.6, 0.1, 40)


def _unit_variance(x: Array, direction: Array) -> Array:
    return direction / max((x @ direction).std(), 0.3 * np.linalg.norm(direction), 1e-12)


def _direction(x: Array, y: Array, rng: np.random.Generator) -> Array:
    """Climb the evidence from the best of the least-squares, principal Hessian and random directions.

    Each chain makes its own random search, so chains can start in different modes.
    """
    rows = rng.permutation(len(x))[:SEARCH_ROWS]
    x, y, inputs = x[rows], y[rows], x.shape[1]

    def scored(direction: Array) -> tuple[float, Array]:
        w = _unit_variance(x, direction)
        return Regression(SPREAD * x @ w, y, NOISE).log_evidence.max(), w

    def climb(best: tuple[float, Array]) -> tuple[float, Array]:
        for radius in CLIMB_RADII / np.sqrt(inputs):
            best = max(best, scored(rng.normal(best[1], radius)), key=itemgetter(0))
        return best

    weighted = x.T * rng.standard_exponential(len(x))
    linear = np.linalg.solve(weighted @ x + np.eye(inputs), weighted @ y)
    curved = np.linalg.eigh((weighted * (y - x @ linear)) @ x)[1].T[[0, -1]]
    candidates: list[np.ndarray] = [linear, *curved, *rng.standard_normal((RANDOM_DIRECTIONS, inputs))]
    leaders = nlargest(CLIMBERS, map(scored, candidates), key=itemgetter(0))
    return max(map(climb, leaders), key=itemgetter(0))[1]


def initial_points(model: Model, x: Array, y: Array, rungs: int, rng: np.random.Generator) -> Array:
    """A ladder for `tempering`. Its colder half starts along a promising projection, if there is only one."""
    rest = np.log([model.scales.spread] * model.sizes.output_rows + [NOISE])
    points = np.array([np.append(draw_prior(model, rng).theta, rest) for _ in range(rungs)])
    for point in points:
        _limit_gain(Network(model, point[: model.dimension]), x)
    if not model.per_unit:
        direction = _direction(x, y[:, rng.integers(model.outputs)], rng)
        # Its opposite fits just as well, and rounding should not choose between them.
        points[: (rungs + 1) // 2, : model.inputs] = direction if direction.sum() > 0 else -direction
    return points


def _limit_gain(network: Network, x: Array) -> Array:
    """Shrink the weights until no layer's z has a variance above one. Returns the top layer."""
    h = x
    for layer in range(network.model.depth + 1):
        spread = network.preactivation(layer, h).std(axis=0).mean()
        network.weights(layer)[:] /= max(spread, 1.0)
        h = network.moments(layer, network.preactivation(layer, h))[0]
    return h


def initial_draw(model: Model, x: Array, y: Array, rng: np.random.Generator) -> Draw:
    theta = draw_prior(model, rng).theta
    p = unpack(theta, model.sizes)
    p.table[:] *= 0.3
    slope = rng.choice([-1, 1]) * rng.uniform(0.7, 1.3) * min(1.0, 2.5 * model.slope_scale)
    p.beta[:] = 0.3 * p.beta[0], 0.3 * p.beta[1], slope / model.slope_scale
    p.w_in[:] = _direction(x, y[:, rng.integers(model.outputs)], rng) + 0.1 * p.w_in / np.sqrt(model.inputs)
    for w in (p.w_hidden, p.w_out):
        w[:] = 0.5 * (w - w.mean(axis=-1, keepdims=True)) + 1 / (model.width * slope)
    network = Network(model, theta)
    top = _limit_gain(network, x)
    p.w_out[:] *= SPREAD / max(network.readout(top).std(axis=0).mean(), 0.5)
    p.bias_out[:] -= network.readout(top).mean(axis=0)
    regression = Regression(network.readout(top), y, NOISE)
    terms = TERMS[np.argmax(regression.log_evidence + LOG_TERMS_PRIOR)]
    return Draw(theta, regression.draw(terms, rng), NOISE)
