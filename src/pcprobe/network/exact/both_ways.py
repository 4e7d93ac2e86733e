"""The hidden layer of the papers' bPC, settled in one compiled call.

It computes what `Reduced._descend_both_ways` does in torch, whose calls take longer than their arithmetic.
"""

from typing import Any, NamedTuple

import numpy as np

from pcprobe.network.exact.kernels import GELU, activate, compiled, displace
from pcprobe.network.exact.operations import Array
from pcprobe.network.exact.products import aligned, multiply_into, whole_vectors

BLOCK = 36
"""So many rows stay in the cache through all their steps."""


class Rates(NamedTuple):
    step_size: Any
    momentum: Any
    stiffness: Any
    """The weight of V3's error."""
    gain: Any
    """The shift's slope per unit of itself, besides V4's term."""
    dual_gain: Any


@compiled
def _settle(given: Any, matrices: Any, rates: Rates, schedule: Any, room: Any) -> None:
    """The shift and the dual are left in the first two matrices of `room`, which begins as zeros."""
    (force, activation), (gram, readout, lift), (steps, refresh) = given, matrices, schedule
    state, logits = room
    flat, force = state.reshape(len(state), -1), force.ravel()
    shift, dual, speed, dual_speed, midway, change = flat[0], flat[1], flat[2], flat[3], flat[4], flat[5]
    drift, slope, origin = flat[6], flat[7], (activation.ravel(), flat[8], flat[9])
    activate(GELU, *origin)
    for step in range(steps):
        if step % refresh == 0:
            ahead = np.float32((min(refresh, steps - step) - 1) / 2) * rates.step_size
            for n in range(len(shift)):
                midway[n] = dual[n] - ahead * dual_speed[n]
            multiply_into(state[4], gram, state[5], False)
            displace(GELU, origin, change, drift, slope)
        multiply_into(state[0], readout, logits, False)
        multiply_into(logits[:, : len(lift)], lift, state[5], False)
        for n in range(len(shift)):
            own = force[n] - rates.stiffness * drift[n] + rates.gain * shift[n] + change[n]
            speed[n] = rates.momentum * speed[n] + own
        for n in range(len(shift)):
            own = rates.dual_gain * midway[n] - rates.stiffness * slope[n] * (shift[n] - drift[n])
            dual_speed[n] = rates.momentum * dual_speed[n] + own
        for n in range(len(shift)):
            shift[n] -= rates.step_size * speed[n]
            dual[n] -= rates.step_size * dual_speed[n]


def settle_both_ways(
    force: Array, activation: Array, matrices: tuple[Array, ...], rates: Rates, schedule: tuple[int, int]
) -> Array:
    """The shift and the dual, for rows that are whole vectors long.

    `matrices` has W3·W3ᵀ, W4 and its multiple, the lift. `schedule` has the steps, and those to a refresh.
    """
    gram, readout, lift = matrices
    found, rates = np.empty((2, *force.shape), np.float32), Rates(*map(np.float32, rates))
    padded = aligned(force.shape[1], whole_vectors(len(readout)))
    padded[:] = 0
    padded[:, : len(readout)] = readout.T
    for first in range(0, len(force), BLOCK):
        part = slice(first, first + BLOCK)
        state, logits = aligned(10, *force[part].shape), aligned(len(force[part]), padded.shape[1])
        state[:] = 0
        _settle((force[part], activation[part]), (gram, padded, lift), rates, schedule, (state, logits))
        found[:, part] = state[:2]
    return found
