"""Probe one checkpoint on the test images."""

from typing import Any

from pcprobe.data.batches import Split
from pcprobe.data.test_sets import CLEAN
from pcprobe.network.readings import Readings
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


def _without_more(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key != "more"}


def build(work: Work) -> dict[str, Any]:
    return _read_series(work) if work.settings.get("more") else probe(work, held_out(work))


def _read_series(work: Work) -> dict[str, Any]:
    from pcprobe.network.series import read_series

    settings = ProbeSettings(**_without_more(work.settings))
    more, splits = Readings(**work.settings["more"]), {CLEAN: held_out(work)}
    for name in more.test_sets:
        splits[name] = Split(
            *read_arrays(work.inputs["test_sets"], f"{name}/images", f"{name}/labels").values()
        )
    table, facts = read_series(
        lambda epoch: trained_network(work, splits[CLEAN], settings, epoch),
        splits,
        settings,
        more,
        training=Split(*read_arrays(work.inputs["data"], "train_images", "train_labels").values()),
        report=lambda reading: Progress(f"{work.name}, {reading}", "images"),
    )
    work.facts |= facts
    return {"evaluation": table}


def trained_network(work: Work, split: Split, settings: ProbeSettings, epoch: int | None = None) -> Any:
    """The checkpoint's network, on the job's device."""
    from safetensors.torch import load_file

    from pcprobe.network.checkpoints import from_tensors
    from pcprobe.network.runtime import prepare

    device = prepare(work.options["threads"], work.options["device"])
    return from_tensors(load_file(work.inputs["checkpoint"]), epoch, split.shape, settings).to(device)


def probe(work: Work, split: Split) -> dict[str, Any]:
    from pcprobe.network.evaluation import evaluate

    settings = ProbeSettings(**_without_more(work.settings))
    table, facts = evaluate(
        trained_network(work, split, settings), split, settings, Progress(work.name, "images")
    )
    work.facts |= facts
    return {"evaluation": table}


def witness(settings: dict[str, Any]) -> Witness:
    from pcprobe.studies.networks.witness import evaluation_witness

    probe_settings = _without_more(settings)
    if not (more := settings.get("more")):
        return evaluation_witness(build, [probe_settings], dict)
    epochs, test_sets = more["grid"]["epochs"] or (), more["test_sets"]
    return evaluation_witness(
        build, [probe_settings], lambda small: small | {"more": more}, epochs, test_sets
    )
