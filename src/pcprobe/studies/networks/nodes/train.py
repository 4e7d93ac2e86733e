"""Train one network."""

from typing import Any

import pandas as pd

from pcprobe.data.batches import Split
from pcprobe.files import arrays_digest
from pcprobe.network.settings import RunSettings
from pcprobe.pipeline.formats import read_arrays
from pcprobe.pipeline.job import Work
from pcprobe.progress import Progress
from pcprobe.studies.networks.runtime import machine as machine
from pcprobe.studies.networks.runtime import warm_up as warm_up
from pcprobe.witness import Witness

COSTLY = True


def build(work: Work) -> dict[str, Any]:
    arrays = read_arrays(work.inputs["data"], "train_images", "train_labels", "test_labels")
    images, labels, test_labels = arrays.values()
    return train(work, Split(images, labels), int(max(labels.max(), test_labels.max())) + 1)


def train(work: Work, split: Split, classes: int) -> dict[str, Any]:
    from pcprobe.network.runtime import prepare
    from pcprobe.network.training import Trainer

    device = prepare(work.options["threads"], work.options["device"])
    checked = not work.options.get("witness")
    trainer = Trainer(work.name, RunSettings(**work.settings), split, classes, device, checked)
    history = pd.DataFrame(trainer.train(work.resume, Progress(work.name, "steps")))
    errors = history.filter(like="solver_error").astype(float)
    distances = history.filter(regex="^(relative_movement|gradient_cosine)_").astype(float)
    weights = {
        name: value.cpu().numpy() for name, value in (trainer.network.tensors() | trainer.kept).items()
    }
    work.facts |= {
        "solver": "+".join(sorted(set(history["solver"]))),
        "gradient_error": None if errors.isna().all(axis=None) else float(errors.max(axis=None)),
        "steps": trainer.total,
        "weights": arrays_digest(weights),
    }
    return {"checkpoint": weights, "history": history.assign(**errors, **distances)}


def witness(settings: dict[str, Any]) -> Witness:
    from pcprobe.studies.networks.witness import training_witness

    return training_witness(build, settings)
