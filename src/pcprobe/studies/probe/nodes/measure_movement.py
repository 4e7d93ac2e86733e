"""How far each layer moves on each registered image, under both clamps."""

from typing import Any

import pandas as pd

from pcprobe.pipeline.job import Work


def build(work: Work) -> dict[str, Any]:
    evaluation = pd.read_parquet(work.inputs["evaluation"]).head(work.settings["images"])
    return {"movement": evaluation.filter(regex=r"^(image$|movement_)")}
