"""Look inside one network's settling, before training and after."""

from typing import Any

from safetensors.torch import load_file

from pcprobe.network.backbone import from_tensors, initialised
from pcprobe.network.runtime import device_name as device_name
from pcprobe.network.runtime import prepare
from pcprobe.network.settings import Architecture, ProbeSettings
from pcprobe.pipeline.job import Work
from pcprobe.progress import Progress
from pcprobe.studies.networks.nodes.evaluate import held_out
from pcprobe.studies.six_conditions.dissection import dissect


def build(work: Work) -> dict[str, Any]:
    device, seed = prepare(work.options["threads"], work.options["device"]), work.settings["seed"]
    trained = from_tensors(load_file(work.inputs["checkpoint"])).to(device)
    untrained = initialised(Architecture(**work.settings["network"]), trained.classes, seed).to(device)
    settings, report = ProbeSettings(**work.settings["probe"]), Progress(work.name, "images")
    return {"dissection": dissect(trained, untrained, held_out(work), settings, seed, report)}
