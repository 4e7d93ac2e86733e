"""Controls without predictive coding: distances from the training images, in the last hidden layer."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from pcprobe.data.batches import Split
from pcprobe.errors import InputError
from pcprobe.network.base import Network

FITTED_IMAGES = 10_000
NEIGHBOURS = 50
"""k, unless that is more than half of a class's training images."""
BATCH = 256


@torch.no_grad()
def _features(network: Network, images: Tensor) -> np.ndarray:
    """A convolutional layer gives each channel's mean."""
    last = network.sweep(images)[0][-1]
    return last.reshape(len(last), last.shape[1], -1).mean(2).double().cpu().numpy()


def _torchs_threads() -> Any:
    """NumPy and scikit-learn would take every core, whatever the job was given."""
    return threadpool_limits(torch.get_num_threads())


class Distances:
    """Fitted on the first training images, when a distance is first asked for."""

    def __init__(self, network: Network, training: Split, scaling: str) -> None:
        self.network, self.scaling = network, scaling
        self.training = training.take(slice(FITTED_IMAGES))

    @cached_property
    def _known(self) -> np.ndarray:
        batches = (
            self.training.take(slice(n, n + BATCH)) for n in range(0, len(self.training.labels), BATCH)
        )
        return np.concatenate(
            [_features(self.network, self.network.inputs(each, self.scaling)[0]) for each in batches]
        )

    @cached_property
    def _gaussians(self) -> tuple[np.ndarray, np.ndarray]:
        """The matrix that whitens the classes' shared covariance, and their whitened means."""
        from sklearn.covariance import ledoit_wolf

        labels, classes = self.training.labels, range(self.network.classes)
        if lacking := sorted(set(classes) - set(labels)):
            raise InputError(
                f"Mahalanobis distance: the first {len(labels):,} training images lack class {lacking[0]}"
            )
        means = np.stack([self._known[labels == k].mean(0) for k in classes])
        variances, axes = np.linalg.eigh(ledoit_wolf(self._known - means[labels], assume_centered=True)[0])
        varies = variances > 1e-12 * variances[-1]
        whitening = axes[:, varies] / np.sqrt(variances[varies])
        return whitening, means @ whitening

    @cached_property
    def _neighbours(self) -> Any:
        from sklearn.neighbors import NearestNeighbors
        from sklearn.preprocessing import normalize

        count = min(NEIGHBOURS, max(len(self._known) // self.network.classes // 2, 1))
        return NearestNeighbors(n_neighbors=count, algorithm="brute").fit(normalize(self._known))

    def mahalanobis(self, images: Tensor) -> Tensor:
        """(image, class): the squared distance from each class's mean (Lee et al., 2018)."""
        from scipy.spatial.distance import cdist

        with _torchs_threads():
            whitening, means = self._gaussians
            return torch.from_numpy(cdist(_features(self.network, images) @ whitening, means, "sqeuclidean"))

    def neighbour(self, images: Tensor) -> Tensor:
        """The distance to the k-th nearest training image, in features of length 1 (Sun et al., 2022)."""
        from sklearn.preprocessing import normalize

        with _torchs_threads():
            distances, _ = self._neighbours.kneighbors(normalize(_features(self.network, images)))
        return torch.from_numpy(distances[:, -1])
