"""Train one network."""

from typing import Any

import pandas as pd

from pcprobe.data.batches import Split
from pcprobe.files import arrays_digest
from pcprobe.network.fast.kernels import warm_up as warm_up
from pcprobe.network.runtime import device_name as device_name
from pcprobe.network.runtime import prepare
from pcprobe.network.settings import RunSettings
from pcprobe.network.training import Trainer
from pcprobe.pipeline.formats import read_arrays
from pcprobe.pipeline.job import Work
from pcprobe.progress import Progress


def build(work: Work) -> dict[str, Any]:
    images, labels, test = read_arrays(
        work.inputs["data"], "train_images", "train_labels", "test_labels"
    ).values()
    return train(work, Split(images, labels), int(max(labels.max(), test.max())) + 1)


def train(work: Work, split: Split, classes: int) -> dict[str, Any]:
    device = prepare(work.options["threads"], work.options["device"])
    trainer = Trainer(work.name, RunSettings(**work.settings), split, classes, device)
    history = pd.DataFrame(trainer.train(work.resume, Progress(work.name, "steps")))
    errors = history.filter(like="solver_error").astype(float)
    weights = {
        name: value.cpu().numpy() for name, value in (trainer.network.tensors() | trainer.kept).items()
    }
    work.facts |= {
        "solver": "+".join(sorted(set(history["solver"]))),
        "gradient_error": None if errors.isna().all(axis=None) else float(errors.max(axis=None)),
        "steps": trainer.total,
        "weights": arrays_digest(weights),
    }
    return {"checkpoint": weights, "history": history.assign(**errors)}
