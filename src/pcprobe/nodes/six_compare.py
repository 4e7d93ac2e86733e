"""Put each of the predecessor paper's figures beside ours."""

from typing import Any

from pcprobe.artefacts.job import Work
from pcprobe.inference.comparison import by_seed, compare
from pcprobe.inference.tabulate import labelled
from pcprobe.nodes._tables import input_tables


def build(work: Work) -> dict[str, Any]:
    tables = input_tables(work)
    losses = tables["losses"]
    results = by_seed(tables["readings"], "reading") | by_seed(tables["settling"], "network")
    results["losses"] = by_seed(losses[losses["condition"] == "c1"], "epoch")
    table = compare(results, work.settings["paper"], work.settings["judged"])
    return {"comparison": labelled(table, work.settings)}
