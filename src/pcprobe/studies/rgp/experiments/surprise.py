"""Repetition suppression and mismatch responses, in the RGP and in Bayesian linear regression.

A stimulus is a cue x and a tone y. Surprise is −log p(y | x, past). Belief change is the KL divergence of
the posterior after the stimulus from the one before. Nothing is standardised, since the prior must not
change as the past grows.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from pcprobe.rgp.mixture import Mixture
from pcprobe.rgp.model import Array, Model
from pcprobe.rgp.output import log_normal
from pcprobe.rgp.sampling import sample
from pcprobe.rgp.settings import Settings
from pcprobe.studies.rgp.experiments.fitting import diagnosis
from pcprobe.studies.rgp.experiments.problems import stream

BACKGROUND = 10
TONES = np.linspace(-1, 1, 10)
STANDARD, DEVIANT = TONES[3], TONES[6]
BLOCKS = 4  # of ten trials
JITTER = 0.1
LINEAR_DRAWS = 4000
REFERENCE = np.linspace(-1.5, 1.5, 16)[:, None]
"""The range of the cues. The readout's prior is set over these, and not over the past."""

Probe = tuple[str, int, float]  # condition, presentation, tone


def _rgp(
    x: Array, y: Array, cue: float, settings: Settings, rng: np.random.Generator
) -> tuple[Mixture, dict[str, float]]:
    """The prediction at the cue, and the chains' diagnosis."""
    posterior, diagnostics = sample(
        settings, x[:, None], y[:, None], rng, threads=1, progress=False, reference=REFERENCE
    )
    means = posterior.functions(np.array([[cue]]))[..., 0]
    return Mixture(means, np.sqrt(posterior.noise)[:, None]), diagnosis(diagnostics, posterior.sweeps)


def _linear(x: Array, y: Array, cue: float, rng: np.random.Generator) -> Mixture:
    """Conjugate regression with the RGP's prior on σ², and unit prior variance at the prior mean of σ²."""
    design, probe = np.vander(x, 2), np.array([cue, 1.0])
    covariance = np.linalg.inv(design.T @ design + Model.noise_scale / (Model.noise_shape - 1) * np.eye(2))
    mean = covariance @ design.T @ y
    scale = Model.noise_scale + 0.5 * y @ (y - design @ mean)
    sds = np.sqrt(scale / rng.gamma(Model.noise_shape + len(y) / 2, size=(LINEAR_DRAWS, 1)))
    return Mixture(rng.normal(probe @ mean, sds * np.sqrt(probe @ covariance @ probe)), sds)


def respond(predictive: Mixture, tone: float) -> dict[str, float]:
    """The belief change reweights the draws, so it cannot exceed the log of their number."""
    each = log_normal(tone, predictive.means, predictive.sds)[:, 0]
    surprise = -predictive.log_density([tone])[0]
    return {"surprise": surprise, "belief_change": softmax(each) @ each + surprise}


def _histories(
    repetitions: int, rng: np.random.Generator
) -> Iterator[tuple[Array, Array, float, list[Probe]]]:
    """Past cues, past tones, the next cue, and the tones to try with it."""
    cues = rng.uniform(-1.5, 0.5, BACKGROUND)
    tones = rng.normal(0.5 * cues, JITTER)
    cue, tone = 1.5, rng.uniform(-0.5, 0.0)
    for seen in range(repetitions):
        past = np.append(cues, [cue] * seen), np.append(tones, [tone] * seen)
        yield *past, cue, [("repetition", seen + 1, tone)]
    sequences = (
        ([STANDARD] * 9 + [DEVIANT], [("standard", 1, STANDARD), ("deviant", 1, DEVIANT)]),
        (TONES, [("control", 1, DEVIANT)]),
    )
    for block, probes in sequences:
        yield np.ones(10 * BLOCKS), rng.normal(np.tile(block, BLOCKS), JITTER), 1.0, probes


def run(replicate: int, *, repetitions: int, estimator: dict[str, Any]) -> pd.DataFrame:
    rng, table = stream(replicate, "surprise"), []
    for x, y, cue, probes in _histories(repetitions, stream(replicate, "stimuli")):
        models = {"RGP": _rgp(x, y, cue, Settings(**estimator), rng), "linear": (_linear(x, y, cue, rng), {})}
        table += [
            {"model": name, "condition": condition, "presentation": presentation, **respond(predictive, tone)}
            | diagnosed
            for name, (predictive, diagnosed) in models.items()
            for condition, presentation, tone in probes
        ]
    return pd.DataFrame(table)
