"""Gather the study's images in one file, whatever form they came in."""

from pathlib import Path
from typing import Any

from pcprobe.data.settings import OWN_SOURCES, Data
from pcprobe.data.sources import load_split, own_images
from pcprobe.errors import InputError
from pcprobe.pipeline.job import Work


def is_at_hand(work: Work) -> bool:
    """Whether the images can be loaded without fetching them."""
    return work.settings["source"] == "digits" or Path(work.options["data_dir"]).exists()


def build(work: Work) -> dict[str, Any]:
    data, folder = Data(**work.settings), Path(work.options["data_dir"])
    arrays = {}
    for part in ("train", "test"):
        arrays[f"{part}_images"], arrays[f"{part}_labels"] = load_split(data, folder, part == "train")
    if (wanted := work.options["test_images"]) > (found := len(arrays["test_labels"])):
        raise InputError(f"evaluation.images: {wanted} were asked for, but there are {found} test images")
    if data.source in OWN_SOURCES:
        work.facts["classes"] = own_images(data, folder)[2]
    return {"data": arrays}
