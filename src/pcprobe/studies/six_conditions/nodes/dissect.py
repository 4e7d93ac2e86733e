"""Look inside one network's settling, before training and after."""

from typing import Any

from pcprobe.network.architectures.papers import Papers
from pcprobe.network.settings import ProbeSettings
from pcprobe.pipeline.job import Work
from pcprobe.progress import Progress
from pcprobe.studies.networks.nodes.evaluate import held_out, trained_network
from pcprobe.studies.networks.runtime import machine as machine
from pcprobe.studies.networks.runtime import warm_up as warm_up
from pcprobe.witness import Witness

COSTLY = True


def build(work: Work) -> dict[str, Any]:
    from pcprobe.network.checkpoints import initialised, task_of
    from pcprobe.studies.six_conditions.dissection import dissect

    split, settings, seed = held_out(work), ProbeSettings(**work.settings["probe"]), work.settings["seed"]
    trained = trained_network(work, split, settings)
    task = task_of(settings, split.shape, trained.classes)
    untrained = initialised(Papers(**work.settings["network"]), task, seed).to(trained.like)
    report = Progress(work.name, "images")
    return {"dissection": dissect(trained, untrained, split, settings, seed=seed, report=report)}


def witness(settings: dict[str, Any]) -> Witness:
    from pcprobe.studies.networks.witness import NARROW, evaluation_witness

    narrow = settings | {"network": NARROW.model_dump(mode="json")}
    literal = settings["probe"] | {"solver": "literal"}
    return evaluation_witness(build, [literal], lambda probe: narrow | {"probe": probe})
