"""Put each of the paper's figures beside ours."""

from typing import Any

import pandas as pd

from pcprobe.analysis.comparison import by_seed, compare
from pcprobe.analysis.tabulate import labelled
from pcprobe.files import read_json
from pcprobe.pipeline.job import Work


def build(work: Work) -> dict[str, Any]:
    results = {
        name: read_json(path) if path.suffix == ".json" else pd.read_parquet(path)
        for name, path in work.inputs.items()
    }
    ablation = results["temperature"]
    results |= {
        "summary": by_seed(results["summary"], "condition"),
        "sweep": by_seed(results["sweep"], "alpha_gen"),
        "temperature": by_seed(ablation[ablation["kind"] != "sweep"], "kind")
        | by_seed(ablation[ablation["kind"] == "sweep"], "temperature"),
    }
    table = compare(results, work.settings["paper"], work.settings["judged"])
    return {"comparison": labelled(table, work.settings)}
