"""Gather the study's images in one file, and say where each test image is from."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pcprobe.data.fingerprint import RECORDS, confirm
from pcprobe.data.settings import OWN_SOURCES, Data, require_test_images
from pcprobe.data.sources import is_in, load_images
from pcprobe.errors import InputError
from pcprobe.pipeline.job import Work


def is_at_hand(work: Work) -> bool:
    """Whether the images can be loaded without fetching them."""
    return is_in(work.settings["source"], Path(work.options["data_dir"]))


def require_source(work: Work) -> None:
    """Refuse a job that is sure to fail, before anything is deleted or recorded for it."""
    if work.settings["source"] in OWN_SOURCES and not is_at_hand(work):
        raise InputError(f"data_dir: the study's images are needed, and {work.options['data_dir']} has none")


def build(work: Work) -> dict[str, Any]:
    data, place = Data(**work.settings), Path(work.options["data_dir"])
    images = load_images(data, place)
    if data.source in OWN_SOURCES:
        confirm(data, place, work.folder / RECORDS)
    work.news = images.summary()

    train, test = images.train, images.test
    require_test_images(work.options["test_images"], len(test.labels))
    work.facts |= {"classes": images.classes, "test_images": len(test.labels)}
    arrays = {
        "train_images": train.images,
        "train_labels": train.labels,
        "test_images": test.images,
        "test_labels": test.labels,
    }
    if images.held_out is not None:
        arrays["held_out_images"] = images.held_out
    rows = {"image": np.arange(len(test.labels)), "class_name": np.array(images.classes)[test.labels]}
    classes = pd.DataFrame({"label": range(len(images.classes)), "class_name": images.classes})
    classes["train_images"], classes["test_images"] = images.counts()
    return {"data": arrays, "classes": classes, "origins": pd.DataFrame(rows | images.origins)}
