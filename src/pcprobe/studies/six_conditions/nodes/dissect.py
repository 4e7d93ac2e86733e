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
    from pcprobe.network.checkpoints import initialised
    from pcprobe.studies.six_conditions.dissection import dissect

    trained, seed = trained_network(work), work.settings["seed"]
    untrained = initialised(Papers(**work.settings["network"]), trained.classes, seed).to(trained.like)
    settings, report = ProbeSettings(**work.settings["probe"]), Progress(work.name, "images")
    return {"dissection": dissect(trained, untrained, held_out(work), settings, seed, report)}


def witness(settings: dict[str, Any]) -> Witness:
    from pcprobe.studies.networks.witness import NARROW, evaluation_witness

    narrow = settings | {"network": NARROW.model_dump(mode="json")}
    literal = settings["probe"] | {"solver": "literal"}
    return evaluation_witness(build, [literal], lambda probe: narrow | {"probe": probe})
