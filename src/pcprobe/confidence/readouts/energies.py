"""The K-way energy probe: clamp each class in turn, and predict the one with the lowest energy."""

import numpy as np

from pcprobe.confidence.baselines import checked_matrix
from pcprobe.confidence.readouts.base import Outputs, Readout


def lowest_wins(
    name: str,
    title: str,
    description: str,
    *,
    source: str,
    cost: str | None = None,
    stored_as: str = "margin",
) -> Readout:
    """A readout that predicts the class with the lowest `source`, and is as sure as its lead is large."""

    def predict(outputs: Outputs) -> np.ndarray:
        return outputs[source].argmin(axis=1)

    def margin(outputs: Outputs, predicted: np.ndarray) -> np.ndarray:
        """The lowest energy of any other class, minus that of the predicted one."""
        energies = checked_matrix(outputs[source], "energies")
        is_predicted = np.arange(energies.shape[1]) == predicted[:, None]
        others = np.where(is_predicted, np.inf, energies)
        return (others.min(axis=1) - energies[is_predicted]).astype(np.float32)

    return Readout(name, title, description, margin, predict, needs=(source,), stored_as=stored_as, cost=cost)


READOUTS = [
    lowest_wins(
        "probe",
        "settled probe",
        "The gap between the two lowest energies, after the network settles with each class clamped in turn.",
        source="energy",
    ),
    lowest_wins(
        "unsettled",
        "unsettled probe",
        "The probe's gap between energies, taken at the feedforward state, before any settling.",
        source="unsettled_energy",
        cost="a pass up and a pass down",
    ),
    lowest_wins(
        "linearised",
        "linearised probe",
        "The probe's gap between energies, computed without settling as if the network were linear.",
        source="linearised_energy",
        cost="a pass, and a pass back for each class",
    ),
    Readout(
        "lowest_energy",
        "lowest energy",
        "How low the predicted class's energy is after settling, whatever the other classes' are.",
        lambda outputs, predicted: -outputs["energy"][np.arange(len(predicted)), predicted],
        predict=lambda outputs: outputs["energy"].argmin(axis=1),
        needs=("energy",),
    ),
]
