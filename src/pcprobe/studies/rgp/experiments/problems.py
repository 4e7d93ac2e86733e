"""The regression problems, and the random streams of a replicate."""

from collections.abc import Callable
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.model_selection import KFold

from pcprobe.rgp.model import Array

FOLDS = 5
NOISE_SD = 0.2
LINKS: dict[str, Callable[[Array], Array]] = {
    "sine": lambda s: np.sin(2 * s),
    "bump": lambda s: 2 * np.exp(-((s - 0.5) ** 2)),
    "softplus": lambda s: np.logaddexp(0, 3 * s) / 3,
}


@dataclass(frozen=True)
class Split:
    x: Array
    y: Array
    x_test: Array
    y_test: Array
    truth: Array | None = None  # the regression function at x_test, where it is known


def stream(replicate: int, *labels: object) -> np.random.Generator:
    """Independent for each replicate and label, so that changing one setting leaves the rest of a table."""
    return np.random.default_rng([replicate, *(crc32(str(label).encode()) for label in labels)])


def unit_vector(size: int, rng: np.random.Generator) -> Array:
    w = rng.standard_normal(size)
    return w / np.linalg.norm(w)


def regression_function(problem: str, inputs: int, rng: np.random.Generator) -> Callable[[Array], Array]:
    """x₁² + x₂² for the bowl, else a link of one random projection."""
    if problem == "bowl":
        return lambda x: x[:, 0] ** 2 + x[:, 1] ** 2
    w = unit_vector(inputs, rng)
    return lambda x: LINKS[problem](x @ w)


def split(problem: str, replicate: int, rows: int, test_rows: int) -> Split:
    """Fresh data for a synthetic problem; one fold of a cross-validation for diabetes."""
    if problem == "diabetes":
        x, y = load_diabetes(return_X_y=True)
        repeat, fold = divmod(replicate, FOLDS)
        train, test = list(KFold(FOLDS, shuffle=True, random_state=repeat).split(x))[fold]
        return Split(x[train], y[train], x[test], y[test])
    rng, inputs = stream(replicate, problem), 2 if problem == "bowl" else 5
    x = rng.standard_normal((rows + test_rows, inputs))
    truth = regression_function(problem, inputs, rng)(x)
    y = rng.normal(truth, NOISE_SD)
    return Split(x[:rows], y[:rows], x[rows:], y[rows:], truth[rows:])
