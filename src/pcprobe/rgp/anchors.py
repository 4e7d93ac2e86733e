"""The inputs at which a trajectory can be anchored (see `leapfrog`).

An anchor serves best where f bends, which is near z = 0. The choice therefore depends on θ, so it is an
auxiliary variable, and its probability enters the Metropolis ratio.
"""

import numpy as np

from pcprobe.rgp.hidden import project
from pcprobe.rgp.model import Array, Model

ANCHORS = 32
REACH = 3.0  # of the basis of f, in z


def place(x: Array, direction: Array) -> Array:
    """Typical standardised inputs, at evenly spaced ranks of one projection."""
    projection = x @ direction
    levels = np.sort(projection)[(2 * np.arange(ANCHORS) + 1) * len(x) // (2 * ANCHORS)]
    return np.outer(levels, projection @ x / np.maximum(projection @ projection, 1e-12))


def log_chances(model: Model, theta: Array, anchors: Array) -> Array:
    """The log probability of choosing each anchor at θ."""
    weights = (np.hypot(project(model, theta, anchors), REACH) ** -4).sum(axis=1)
    return np.log(weights / weights.sum())
