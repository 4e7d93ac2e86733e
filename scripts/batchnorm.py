"""How much of a bPC network's result is the luck of its last batch, which sets its BatchNorm statistics?

python scripts/batchnorm.py DATA_DIR CHECKPOINT...

Each network is scored on the registered images with its stored statistics, with those of other batches as
small as the last, and with those of 5,120 training images. This is post hoc, and changes no stored result.
"""

import sys
from pathlib import Path

import pandas as pd
import torch
from safetensors.torch import load_file

from pcprobe.analysis.readouts import read_out, scores
from pcprobe.data.batches import epoch_batches
from pcprobe.data.sources import load_split
from pcprobe.network.checkpoints import from_tensors
from pcprobe.network.evaluation import evaluate
from pcprobe.network.runtime import prepare
from pcprobe.pipeline.formats import embedded
from pcprobe.studies.loading import network_study

MEASURES = ["softmax_accuracy", "softmax_auroc2", "probe_auroc2", "delta", "delta_as_written"]
LAST_BATCH, MANY, DRAWS = 80, 5120, 8


@torch.no_grad()
def main(data: Path, checkpoints: list[Path]) -> None:
    prepare(1)
    study = network_study("cifar10", None, {})
    train, test = (load_split(study.data, data, part) for part in (True, False))
    rows = []
    for path in checkpoints:
        network, trained = from_tensors(load_file(path)), embedded(path)["settings"]
        settings = study.probe_settings(
            "bpc", study.evaluation.registered_images, trained["dynamics"]["alpha_gen"]
        )
        for draw, size in enumerate([0, MANY, *[LAST_BATCH] * DRAWS]):
            if size:
                training = study.training.model_copy(update={"batch_size": size})
                batch = next(epoch_batches(train, training, trained["seed"], training.epochs + draw))
                with network.tracking(momentum=1):
                    network.train().sweep(network.inputs(batch, settings.scaling)[0])
            table = evaluate(network, test, settings, lambda *_: None)[0]
            rows.append(
                scores(read_out(table)) | {"run": path, "statistics": f"{size} images" if size else "stored"}
            )
    groups = pd.DataFrame(rows).groupby(["statistics", "run"])[MEASURES]
    for title, table in (
        ("Mean", groups.mean().groupby("statistics").mean()),
        ("SD between networks", groups.mean().groupby("statistics").std()),
        ("SD between batches", groups.var().groupby("statistics").mean().dropna() ** 0.5),
    ):
        print(f"{title}\n{table.round(4).to_string()}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(Path, sys.argv[2:])))
