"""Two confidence scores as one, to ask whether the second adds anything to the first."""

import numpy as np
from scipy.special import ndtri

from pcprobe.confidence.metrics import Undefined

FOLDS = 5


def _normal_scores(values: np.ndarray, fitted_on: np.ndarray) -> np.ndarray:
    """Each value's quantile among `fitted_on`, as a normal deviate. Only a score's order then matters."""
    levels, counts = np.unique(values[fitted_on], return_counts=True)
    quantiles = (counts.cumsum() - counts / 2) / counts.sum()
    return np.interp(values, levels, ndtri(quantiles))


def combined(correct: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A weighted sum of the two scores. Each image's weights come from the folds that it is not in."""
    from sklearn.linear_model import LogisticRegression  # Slow to import, and few studies need it.

    # NumPy promises that this stream, unlike Generator's, never changes, so a later audit draws the same.
    folds = np.random.RandomState(0).permutation(len(correct)) % FOLDS
    # Newton's method ends so close to the optimum that other machines rank the images alike.
    model = LogisticRegression(solver="newton-cholesky", tol=1e-10)
    confidence = np.empty(len(correct))
    for fold in range(FOLDS):
        scored, others = folds == fold, folds != fold
        if len(np.unique(correct[others])) < 2:
            raise Undefined("there are too few errors, or too few correct predictions, to fit a combination")
        features = np.column_stack([_normal_scores(score, others) for score in (first, second)])
        (weights,) = model.fit(features[others], correct[others]).coef_
        # An intercept or a scale would differ between the folds, and blur the ranking across them.
        confidence[scored] = features[scored] @ weights / (np.linalg.norm(weights) or 1)
    return confidence
