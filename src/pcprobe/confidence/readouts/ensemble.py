"""The control that costs several networks: average the probabilities of a condition's seeds."""

import numpy as np

from pcprobe.confidence.readouts.base import Outputs, Readout, Unavailable


def _log_probabilities(outputs: Outputs) -> np.ndarray:
    if outputs.seeds is None or len(outputs.seeds.tables) < 2:
        raise Unavailable("an ensemble needs two or more seeds")
    if outputs.temperature != 1:
        raise Unavailable("an ensemble has no one temperature")
    return outputs.seeds.log_mean_probabilities


def _log_odds(outputs: Outputs, predicted: np.ndarray) -> np.ndarray:
    """These keep apart what probabilities would round to 1."""
    logs = _log_probabilities(outputs)
    is_predicted = np.arange(logs.shape[1]) == predicted[:, None]
    return logs[is_predicted] - np.logaddexp.reduce(np.where(is_predicted, -np.inf, logs), axis=1)


READOUTS = [
    Readout(
        "ensemble",
        "ensemble of seeds",
        "The probability of the predicted class, averaged over the networks of all the condition's seeds.",
        _log_odds,
        predict=lambda outputs: _log_probabilities(outputs).argmax(axis=1),
        stated_logits=_log_probabilities,
        cost="a pass for each seed",
    )
]
