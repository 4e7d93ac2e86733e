"""Controls that read the last hidden layer, as the probe does, but with no energy and no settling."""

import numpy as np

from pcprobe.confidence.readouts.base import Readout, network_answer
from pcprobe.confidence.readouts.energies import lowest_wins

COST = "one pass, after fitting"
READOUTS = [
    Readout(
        "mahalanobis",
        "Mahalanobis distance",
        "How near the last hidden layer is to the nearest class's mean in the training images.",
        lambda outputs, _: -outputs["mahalanobis_distance"].min(axis=1).astype(np.float32),
        network_answer,
        needs=("mahalanobis_distance",),
        cost=COST,
    ),
    lowest_wins(
        "mahalanobis_margin",
        "Mahalanobis margin",
        "The gap between the last hidden layer's distances from the two nearest classes' means.",
        source="mahalanobis_distance",
        cost=COST,
        stored_as="confidence",
    ),
    Readout(
        "nearest_neighbours",
        "deep nearest neighbours",
        "How near the last hidden layer is to that of its 50th nearest training image.",
        lambda outputs, _: -outputs["neighbour_distance"][:, 0].astype(np.float32),
        network_answer,
        needs=("neighbour_distance",),
        cost="one pass and a search",
    ),
]
