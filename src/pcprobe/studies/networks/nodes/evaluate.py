"""Probe one checkpoint on the test images."""

from typing import Any

import pandas as pd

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


def probe(work: Work, split: Split) -> dict[str, Any]:
    from safetensors.torch import load_file

    from pcprobe.network.backbone import from_tensors
    from pcprobe.network.evaluation import evaluate
    from pcprobe.network.runtime import prepare

    device = prepare(work.options["threads"], work.options["device"])
    network = from_tensors(load_file(work.inputs["checkpoint"])).to(device)
    columns, facts = evaluate(network, split, ProbeSettings(**work.settings), Progress(work.name, "images"))
    work.facts |= facts
    return {"evaluation": pd.DataFrame(columns).assign(solver=facts["solver"])}


def witness(settings: dict[str, Any]) -> Witness:
    from pcprobe.studies.networks.witness import evaluation_witness

    return evaluation_witness(build, [settings], dict)
