"""Whether the spike-and-slab prior finds three relevant inputs among ten."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pcprobe.studies.rgp.experiments.fitting import describe, fit
from pcprobe.studies.rgp.experiments.problems import LINKS, NOISE_SD, stream

RELEVANT = np.arange(10) < 3


def run(replicate: int, *, rows: int, spikes: list[float], estimator: dict[str, Any]) -> pd.DataFrame:
    table = []
    for link, spike in product(LINKS, spikes):
        rng = stream(replicate, "selection", link)
        x = rng.standard_normal((rows, len(RELEVANT)))
        w = RELEVANT * rng.choice([-1, 1], len(RELEVANT)) * rng.uniform(0.5, 1, len(RELEVANT))
        y = rng.normal(LINKS[link](x @ w / np.linalg.norm(w)), NOISE_SD)
        model = fit(estimator | {"spike_variance": spike}, x, y, replicate)
        inclusion = model.inclusion_probability_
        measured = {
            "correct": RELEVANT,
            "confidence": inclusion,
            "accuracy": ((inclusion > 0.5) == RELEVANT).mean(),
            "relevant": inclusion[RELEVANT].mean(),
            "irrelevant": inclusion[~RELEVANT].mean(),
        }
        table.append({"problem": link, "spike": spike, **measured, **describe(model)})
    return pd.DataFrame(table)
