"""The witness of a node that reduces a run's evaluation.

An imported run has no evaluation to reduce again, so this alone shows whether it was reduced as ours are.
"""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pcprobe.pipeline.job import Work
from pcprobe.witness import Witness, numeric_columns, trial

IMAGES, CLASSES, LAYERS = 12, 4, 3
BY_CLASS = ("logit", "energy", "unsettled_energy", "generative_energy", "discriminative_energy", "top_error")
MEASURED = [
    *("decay_rate", "autocorrelation", "energy_variance", "neighbour_distance"),
    *(
        f"{name}_{k}"
        for name in ("unclamped_energy", "linearised_energy", "mahalanobis_distance")
        for k in range(CLASSES)
    ),
]


def _made_up(names: list[str], seed: int) -> pd.DataFrame:
    values = np.random.RandomState(seed).random((IMAGES, len(names))).astype(np.float32)
    return pd.DataFrame(values, columns=names)


def table_witness(build: Callable[[Work], dict[str, Any]], settings: dict[str, Any]) -> Witness:
    names = [f"{name}_{k}" for name in BY_CLASS for k in range(CLASSES)]
    names += [f"movement_{clamp}_{n + 1}" for clamp in ("label", "prediction") for n in range(LAYERS)]
    evaluation = _made_up(names, seed=0).join(_made_up(MEASURED, seed=1))
    evaluation = evaluation.assign(image=range(IMAGES), label=np.arange(IMAGES) % CLASSES, reading="main")
    file: Any = io.BytesIO(evaluation.to_parquet())
    (table,) = build(Work("checking the code", settings, {"evaluation": file})).values()
    return {"on a made-up evaluation": trial(numeric_columns(table), 1e-6)}
