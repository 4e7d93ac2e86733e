"""Gather the study's images in one file, whatever form they came in."""

from pathlib import Path
from typing import Any

from pcprobe.artefacts.job import Work
from pcprobe.data.sources import load_split
from pcprobe.study.model import Data


def build(work: Work) -> dict[str, Any]:
    data, folder = Data(**work.settings), Path(work.options["data_dir"])
    arrays = {}
    for part in ("train", "test"):
        arrays[f"{part}_images"], arrays[f"{part}_labels"] = load_split(data, folder, part == "train")
    return {"data": arrays}
