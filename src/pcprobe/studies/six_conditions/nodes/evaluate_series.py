"""Read one checkpoint at several epochs and levels of noise."""

from typing import Any

import pandas as pd

from pcprobe.network.settings import ProbeSettings
from pcprobe.pipeline.job import Work
from pcprobe.progress import Progress
from pcprobe.studies.networks.nodes.evaluate import held_out, trained_network
from pcprobe.studies.networks.runtime import machine as machine
from pcprobe.studies.networks.runtime import warm_up as warm_up
from pcprobe.witness import Witness

COSTLY = True


def build(work: Work) -> dict[str, Any]:
    from pcprobe.studies.six_conditions.series import logits_alone, reading

    split, tables = held_out(work), []
    for each in work.settings["readings"]:
        settings = ProbeSettings(**each["probe"])
        network = trained_network(work, split, settings, each["epoch"])
        if work.settings["probed"]:
            report = Progress(f"{work.name}, {each['name']}", "images")
            table, work.facts[each["name"]] = reading(network, split, settings, report)
        else:
            table = logits_alone(network, split, settings)
        tables.append(table.assign(reading=each["name"]))
    return {"evaluation": pd.concat(tables, ignore_index=True)}


def witness(settings: dict[str, Any]) -> Witness:
    from pcprobe.studies.networks.witness import evaluation_witness

    readings = settings["readings"]

    def with_probes(*probes: dict[str, Any]) -> dict[str, Any]:
        changed = [each | {"probe": probe} for each, probe in zip(readings, probes, strict=True)]
        return settings | {"readings": changed}

    epochs = [each["epoch"] for each in readings if each["epoch"]]
    return evaluation_witness(build, [each["probe"] for each in readings], with_probes, epochs)
