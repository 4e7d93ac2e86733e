"""Put each of the predecessor paper's figures beside ours."""

from typing import Any

from pcprobe.analysis.comparison import by_seed, compare
from pcprobe.analysis.tabulate import labelled
from pcprobe.pipeline.job import Work


def build(work: Work) -> dict[str, Any]:
    tables = work.tables()
    losses = tables["losses"]
    results = by_seed(tables["readings"], "reading")
    if len(tables["settling"]):
        results |= by_seed(tables["settling"], "network")
    results["losses"] = by_seed(losses[losses["condition"] == "c1"], "epoch")
    table = compare(results, work.settings["paper"], work.settings["judged"])
    return {"comparison": labelled(table, work.settings)}
