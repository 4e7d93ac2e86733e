"""Read one checkpoint at several epochs and levels of noise."""

from typing import Any

import pandas as pd
from safetensors.torch import load_file

from pcprobe.network.backbone import from_tensors
from pcprobe.network.fast.kernels import warm_up as warm_up
from pcprobe.network.runtime import device_name as device_name
from pcprobe.network.runtime import prepare
from pcprobe.network.settings import ProbeSettings
from pcprobe.pipeline.job import Work
from pcprobe.progress import Progress
from pcprobe.studies.networks.nodes.evaluate import held_out
from pcprobe.studies.six_conditions.series import feedforward, reading


def build(work: Work) -> dict[str, Any]:
    device, split = prepare(work.options["threads"], work.options["device"]), held_out(work)
    tensors, tables = load_file(work.inputs["checkpoint"]), []
    for each in work.settings["readings"]:
        network, settings = from_tensors(tensors, each["epoch"]).to(device), ProbeSettings(**each["probe"])
        if work.settings["probed"]:
            report = Progress(f"{work.name}, {each['name']}", "images")
            table, work.facts[each["name"]] = reading(network, split, settings, report)
        else:
            table = feedforward(network, split, settings).filter(regex="^(?!top_error)")
        tables.append(table.assign(reading=each["name"]))
    return {"evaluation": pd.concat(tables, ignore_index=True)}
