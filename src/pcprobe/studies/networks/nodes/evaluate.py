"""Probe one checkpoint on the test images."""

from typing import Any

from pcprobe.data.batches import Split
from pcprobe.network.settings import ProbeSettings
from pcprobe.pipeline.formats import read_arrays
from pcprobe.pipeline.job import Work
from pcprobe.progress import Progress
from pcprobe.studies.networks.runtime import machine as machine
from pcprobe.studies.networks.runtime import warm_up as warm_up
from pcprobe.witness import Witness

COSTLY = True


def held_out(work: Work) -> Split:
    return Split(*read_arrays(work.inputs["data"], "test_images", "test_labels").values())


def build(work: Work) -> dict[str, Any]:
    return probe(work, held_out(work))


def trained_network(work: Work, split: Split, settings: ProbeSettings, epoch: int | None = None) -> Any:
    """The checkpoint's network, on the job's device."""
    from safetensors.torch import load_file

    from pcprobe.network.checkpoints import from_tensors
    from pcprobe.network.runtime import prepare

    device = prepare(work.options["threads"], work.options["device"])
    return from_tensors(load_file(work.inputs["checkpoint"]), epoch, split.shape, settings).to(device)


def probe(work: Work, split: Split) -> dict[str, Any]:
    from pcprobe.network.evaluation import evaluate

    settings = ProbeSettings(**work.settings)
    table, facts = evaluate(
        trained_network(work, split, settings), split, settings, Progress(work.name, "images")
    )
    work.facts |= facts
    return {"evaluation": table}


def witness(settings: dict[str, Any]) -> Witness:
    from pcprobe.studies.networks.witness import evaluation_witness

    return evaluation_witness(build, [settings], dict)
