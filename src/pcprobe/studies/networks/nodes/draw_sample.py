"""The first training images of each class, at the size and with the channels that the network gets."""

from typing import Any

import numpy as np
from safetensors import safe_open

from pcprobe.pipeline.job import Work
from pcprobe.report.style import WIDTH, canvas, wrapped

MOST_CLASSES, IMAGES_PER_CLASS = 20, 12


def build(work: Work) -> dict[str, Any]:
    names = work.table("classes")["class_name"].tolist()
    shown = names[:MOST_CLASSES]
    title = None if shown == names else f"The first {len(shown)} of {len(names)} classes"
    captions = [wrapped(f"{label}: {name[:38]}") for label, name in enumerate(shown)]
    with safe_open(work.inputs["data"], "numpy") as file:
        labels, images = file.get_tensor("train_labels"), file.get_slice("train_images")
        _, height, width, _ = images.get_shape()
        # A tenth of an image is left between neighbours.
        across, down = 1.1 * width, 1.1 * height
        with canvas(WIDTH, 0.2 + 0.5 * len(shown), None, title) as figure:
            axes = figure.subplots()
            for label in range(len(shown)):
                for column, index in enumerate(np.flatnonzero(labels == label)[:IMAGES_PER_CLASS].tolist()):
                    left, top = column * across, label * down
                    box = (left, left + width, top + height, top)
                    image = images[index : index + 1][0]
                    axes.imshow(image, "gray", vmin=0, vmax=255, interpolation="nearest", extent=box)
            axes.set(
                xlim=(0, IMAGES_PER_CLASS * across), ylim=(len(shown) * down, 0), xticks=[], frame_on=False
            )
            axes.set_yticks(np.arange(len(shown)) * down + height / 2, captions)
            axes.tick_params(length=0)
    return {"png": figure}
