"""Readouts of settling itself, which do not clamp every class. Each judges the network's own answer."""

from collections.abc import Callable

import numpy as np

from pcprobe.confidence.readouts.base import Outputs, Readout, network_answer


def _settling(
    name: str, title: str, description: str, needs: str, confidence: Callable[[np.ndarray], np.ndarray]
) -> Readout:
    def of(outputs: Outputs, _predicted: np.ndarray) -> np.ndarray:
        return confidence(outputs[needs]).astype(np.float32)

    cost = "two settlings" if needs == "energy_variance" else "one settling"
    return Readout(name, title, description, of, network_answer, needs=(needs,), cost=cost)


READOUTS = [
    _settling(
        "decay_rate",
        "energy's decay rate",
        "How quickly the energy nears its final value, with the network's answer clamped.",
        "decay_rate",
        lambda rates: rates[:, 0],
    ),
    _settling(
        "autocorrelation",
        "path's autocorrelation",
        "How little each step of the latents repeats the one before, with the network's answer clamped.",
        "autocorrelation",
        lambda correlations: -correlations[:, 0],
    ),
    _settling(
        "energy_variance",
        "energy's variance under noise",
        "How little the energy varies when settling is noisy, with the network's answer clamped.",
        "energy_variance",
        lambda variances: -variances[:, 0],
    ),
    _settling(
        "unclamped",
        "unclamped energy",
        "How low the energy settles when no class is clamped.",
        "unclamped_energy",
        lambda layers: -layers.sum(axis=1),
    ),
    _settling(
        "unclamped_bottom",
        "unclamped energy of the lowest layer",
        "The part of the unclamped energy in the lowest layer that has an error, which may be the image.",
        "unclamped_energy",
        lambda layers: -layers[:, 0],
    ),
    _settling(
        "unclamped_top",
        "unclamped energy of the top layer",
        "The part of the unclamped energy that is in the last hidden layer and the output.",
        "unclamped_energy",
        lambda layers: -layers[:, -1],
    ),
]
