"""Cheap stand-ins for g and √v, for use inside a trajectory.

Evaluating a unit exactly costs grid² operations. Here it costs one cubic: φ and √v are tabulated on a fine
mesh, for a ladder of values of r₂, and so is K_t^½ for a ladder of r₁. A function named `*_back` is the
reverse-mode derivative of its namesake.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcprobe.compiled import compiler
from pcprobe.rgp import model as priors
from pcprobe.rgp.hidden import features, layer_factor
from pcprobe.rgp.model import Array, Model

SPACING = 0.1  # of the mesh, roughly
RUNGS = 401
LAGRANGE = np.linalg.inv(np.vander([-1.0, 0.0, 1.0, 2.0], increasing=True))
SPAN = 5.0  # the ladders reach this many prior standard deviations

# Division by zero and overflow give infinities, which end the trajectory.
compiled = compiler(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"})


class Mesh(NamedTuple):
    """Equal cells that cover [-limit, limit]. Their cubics need one more point at each end."""

    cells: int
    limit: float
    periodic: bool


class Ladders(NamedTuple):
    layer_roots: Array  # (RUNGS, layers, layers)
    features: Array  # (RUNGS, grid + 1, cells + 3): φ, then √v
    mesh: Mesh


@lru_cache(maxsize=2)
def tabulate(model: Model) -> Ladders:
    rungs = np.linspace(-SPAN, SPAN, RUNGS)
    limit = model.period / 2 if model.periodic else model.grid_limit + 7.0
    cells = round(2 * limit / SPACING)
    points = np.arange(-1, cells + 2) * 2 * limit / cells - limit
    roots = [layer_factor(model, r).root for r in priors.LOG_R1_MEAN + priors.LOG_R1_SD * rungs]
    tables = np.empty((RUNGS, model.grid_points + 1, len(points)))
    for table, log_r2 in zip(tables, priors.LOG_R2_MEAN + priors.LOG_R2_SD * rungs, strict=True):
        phi, v = features(model, points * model.rho, log_r2)
        table[:-1], table[-1] = phi.T, np.sqrt(v)
    return Ladders(np.array(roots), tables, Mesh(cells, limit * model.rho, model.periodic))


@compiled
def _clip(value: float, low: float, high: float) -> float:
    """NaN goes to `low`, so that the result is always safe as an index."""
    return min(value, high) if value > low else low


@compiled
def climb(ladder: Array, value: float, mean: float, sd: float) -> tuple[Array, Array]:
    """The ladder at `value`, and its derivative there."""
    density = (RUNGS - 1) / (2 * SPAN * sd)
    position = _clip((value - mean + SPAN * sd) * density, 0.0, RUNGS - 1.001)
    rung = int(position)
    low, high = ladder[rung], ladder[rung + 1]
    here, slope = np.empty_like(low), np.empty_like(low)
    for i in range(low.shape[0]):
        for j in range(low.shape[1]):
            here[i, j] = low[i, j] + (position - rung) * (high[i, j] - low[i, j])
            slope[i, j] = (high[i, j] - low[i, j]) * density
    return here, slope


@compiled
def locate(z: Array, mesh: Mesh, cell: NDArray[np.uint32], offset: Array) -> None:
    """Fill in the cell of each z, and its offset there, from 0 to 1."""
    wrap = mesh.cells if mesh.periodic else 0
    for i in range(len(z)):
        turns = (z[i] + mesh.limit) / (2 * mesh.limit)
        position = _clip(turns * mesh.cells - wrap * np.floor(turns), 0.0, mesh.cells - 1e-9)
        cell[i] = np.int32(position)
        offset[i] = position - cell[i]


@compiled
def cubics(values: Array) -> Array:
    """For each cell, the coefficients of the cubic through the four nearest values."""
    table = np.empty((len(values) - 3, 4))
    for k in range(len(table)):
        for power in range(4):
            c = LAGRANGE[power]
            table[k, power] = (
                c[0] * values[k] + c[1] * values[k + 1] + c[2] * values[k + 2] + c[3] * values[k + 3]
            )
    return table


@compiled
def cubics_back(dcubics: Array, dvalues: Array) -> None:
    for j in range(4):
        c = LAGRANGE[:, j]
        for k in range(len(dcubics)):
            dvalues[k + j] += (
                c[0] * dcubics[k, 0] + c[1] * dcubics[k, 1] + c[2] * dcubics[k, 2] + c[3] * dcubics[k, 3]
            )


@compiled
def activate(
    cell: NDArray[np.uint32], offset: Array, e: Array, curve: Array, spread: Array, h: Array, slope: Array
) -> None:
    """Fill h with curve(z) + spread(z)·e, and `slope` with its derivative in the offset."""
    for i in range(len(h)):
        k, u = cell[i], offset[i]
        c0, c1 = curve[k, 0] + e[i] * spread[k, 0], curve[k, 1] + e[i] * spread[k, 1]
        c2, c3 = curve[k, 2] + e[i] * spread[k, 2], curve[k, 3] + e[i] * spread[k, 3]
        h[i] = c0 + u * (c1 + u * (c2 + u * c3))
        slope[i] = c1 + u * (2 * c2 + 3 * u * c3)


@compiled
def activate_back(
    cell: NDArray[np.uint32], offset: Array, e: Array, dh: Array, dcurve: Array, dspread: Array
) -> None:
    """The spread is so flat within a cell that its first two coefficients are enough."""
    for i in range(len(dh)):
        k, u, share, weight = cell[i], offset[i], dh[i], e[i]
        dspread[k, 0] += share * weight
        dspread[k, 1] += share * weight * u
        for power in range(4):
            dcurve[k, power] += share
            share *= u
