"""Reads what format 1 stored. The files themselves are left as they are.

Its receipts do not name their files, and have no witness. Instead, witnesses were recorded from the code that
wrote that format (commit d6411a4), for settings that cover its features. A result made by that very code
stands while the present code reproduces them.
"""

import json
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from pcprobe.files import digest
from pcprobe.pipeline.first_defaults import without_first_defaults
from pcprobe.pipeline.job import DATA

EXPERIMENTS = "depth peers planted collapse rates concentration selection surprise spectrum".split()  # noqa: SIM905
RESULTS = {
    "data": DATA,
    "sweep": "results/calibration.parquet",
    "selection": "results/selection.json",
    "summary": "results/summary.parquet",
    "temperature": "results/temperature.parquet",
}
NAMED_AFTER_RECEIPT = {"report": ".json", "table": ".parquet", "png": ".png", "pdf": ".pdf"}
FIGURES = ("figure", "specification_curve", "curves")


@cache
def recorded() -> dict[str, Any]:
    """For each node of that release: the hash of its `code`, and `cases` of settings with their witnesses."""
    return json.loads(Path(__file__).with_name("version_1_witnesses.json").read_bytes())


def evidence(node: str, code: str) -> dict[str, Any]:
    """What stands in for the witness of a result that `code` made."""
    released = recorded().get(node, {}).get("code") == code
    return {"code": code, "witness": None, "released_node": node if released else None}


def upgraded(receipt: dict[str, Any]) -> dict[str, Any]:
    """A receipt in the present format, but for its `files`, which depend on where it is."""
    node, changes = receipt["node"], evidence(receipt["node"], receipt["code"])
    if node.removeprefix("rgp_") in EXPERIMENTS:
        settings = receipt["settings"] | {"experiment": node.removeprefix("rgp_")}
        changes |= {"node": "rgp_replicate", "settings": settings}
    if node == "rgp_gather":
        inputs = receipt["inputs"].items()
        changes["inputs"] = {key.replace("/", "/replicate-"): value for key, value in inputs}
    return receipt | changes | {"as_stored": receipt}


def _name(key: str, node: str, in_run: bool) -> str:
    """The file that an input's or output's key stood for."""
    if in_run and key != "data":
        return f"{key}.safetensors" if key == "checkpoint" else f"{key}.parquet"
    if "/" in key or (node.startswith("rgp_") and key in EXPERIMENTS):
        return f"results/{key}.parquet"
    if key == "verdicts":
        return "reports/verdicts.json" if node.startswith("rgp_") else "reports/predictions.json"
    if key.startswith(FIGURES):
        return f"reports/figures/{key}" if key.endswith(".pdf") else f"reports/figures/{key}.png"
    if key[0] == "h" and key[1:].isdigit():
        return f"reports/{key}.json"
    prose = {"page": "reports/index.html", "text": "reports/tables/tables.md", "report": "reports/report.md"}
    return (RESULTS | prose).get(key, f"reports/tables/{key}.parquet")


def files(receipt: dict[str, Any], place: PurePosixPath) -> dict[str, Any]:
    """The `files` of an upgraded receipt, which is at `place` in its study's folder."""
    node, in_run = receipt["node"], place.parts[0] in ("runs", "calibration")
    inputs = {key: _name(key, node, in_run) for key in receipt["inputs"]}
    outputs = {key: _name(key, node, in_run) for key in receipt["outputs"]}
    if node == "rgp_draw":
        outputs = {key: f"reports/figures/{key}.png" for key in outputs}
    elif node != "rgp_report" and outputs.keys() <= NAMED_AFTER_RECEIPT.keys():
        outputs = {key: place.stem + NAMED_AFTER_RECEIPT[key] for key in outputs}
    first = next(iter(outputs.values()))
    is_report = first.startswith("reports/") or node == "test_hypothesis" or node.startswith("draw_")
    return {"under": "reports" if is_report else "results", "inputs": inputs, "outputs": outputs}


def resume_tag(settings: dict[str, Any], inputs: dict[str, Any]) -> str:
    """How the name of a run's resume state began."""
    stored = without_first_defaults(settings) | {"seed": settings.get("seed")}
    return digest([stored, inputs, recorded()["train"]["code"]])[:8]
