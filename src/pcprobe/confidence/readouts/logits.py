"""Softmax's prediction, with each of the usual confidence scores."""

import numpy as np

from pcprobe.confidence.baselines import BASELINES, fit_temperature, log_sum_exp, max_probability
from pcprobe.confidence.readouts.base import Outputs, Readout


def held_out_temperatures(logits: np.ndarray, true_logit: np.ndarray, registered: int) -> np.ndarray:
    """Each image's temperature, fitted on the fold that the image is not in.

    The folds are the registered and the other images, or the even and the odd if the others are fewer.
    """
    index, temperatures = np.arange(len(logits)), np.ones(len(logits))
    first = index < registered if len(logits) >= 2 * registered else index % 2 == 0
    for fold in (first, ~first):
        if (others := ~fold & ~np.isnan(true_logit)).any():  # An unfamiliar image has no true class.
            temperatures[fold] = fit_temperature(logits[others], true_logit[others])
    return temperatures


def _fitted_logits(outputs: Outputs) -> np.ndarray:
    logits, true_logit = outputs["logit"], outputs.table["true_logit"].to_numpy(float) / outputs.temperature
    return logits / held_out_temperatures(logits, true_logit, outputs.registered)[:, None]


def _baseline(name: str, title: str, description: str, scale_free: bool = False) -> Readout:
    score = BASELINES[name]
    return Readout(
        name, title, description, lambda outputs, _: score(outputs["logit"]), scale_free=scale_free
    )


READOUTS = [
    Readout(
        "max_probability",
        "largest probability",
        "The probability that softmax gives its prediction.",
        lambda outputs, _: max_probability(outputs["logit"]),
        stated_logits=lambda outputs: outputs["logit"],
    ),
    _baseline("probability_margin", "probability margin", "The largest probability minus the second."),
    _baseline("logit_margin", "logit margin", "The largest logit minus the second.", scale_free=True),
    _baseline("entropy", "entropy", "How little softmax spreads its probability over the classes."),
    _baseline("max_logit", "largest logit", "The logit of the predicted class.", scale_free=True),
    _baseline("pnorm_logit", "p-norm logit", "The largest of the standardised logits.", scale_free=True),
    Readout(
        "fitted_temperature",
        "fitted temperature",
        "The largest probability, once the logits are divided by a number fitted on other images.",
        lambda outputs, _: max_probability(_fitted_logits(outputs)),
        scale_free=True,
        stated_logits=_fitted_logits,
    ),
    Readout(
        "log_sum_exp",
        "log-sum-exp",
        "A soft maximum of the logits, often used to detect unfamiliar inputs.",
        lambda outputs, _: log_sum_exp(outputs["logit"]),
    ),
]
