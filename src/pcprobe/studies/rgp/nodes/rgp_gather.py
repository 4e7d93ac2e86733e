"""One table for each RGP experiment, from its replicates.

AUROC₂ is computed here, so that an edit to the metrics reruns no sampler.
"""

from collections import defaultdict
from typing import Any

import pandas as pd

from pcprobe.confidence.metrics import auroc2
from pcprobe.pipeline.job import Work


def build(work: Work) -> dict[str, Any]:
    parts = defaultdict(list)
    for key, path in work.inputs.items():
        name, replicate = key.split("/replicate-")
        table = pd.read_parquet(path).assign(replicate=int(replicate))
        if "confidence" in table:
            table["auroc2"] = list(map(auroc2, table.pop("correct"), table.pop("confidence")))
        parts[name].append(table)
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}
