"""A receipt says what a job read, wrote and was asked, and which code did it. It is written last."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from pcprobe.errors import InputError
from pcprobe.files import differences, read_json, require_format
from pcprobe.pipeline import version_1
from pcprobe.pipeline.first_defaults import filled
from pcprobe.pipeline.job import MANIFEST, Folder, Job

Receipt = dict[str, Any]

REQUIRED = {"node": str, "code": str, "device": str, "threads": int} | dict.fromkeys(
    ("settings", "inputs", "versions", "facts", "outputs"), dict
)
NOT_RESULTS = ("store", "superseded", "logs", "results", "reports")
"""The last two are in a bundle that is also somebody's working folder."""
_SAFE_NAME = re.compile(r"(results|reports)(/\w[\w.+-]*)+")


def read_receipt(path: Path) -> Receipt | None:
    """None if it is absent or damaged. One from a later release is an error: it must not be replaced."""
    try:
        receipt = read_json(path)
    except (FileNotFoundError, InputError):
        return None
    if not isinstance(receipt, dict):
        return None
    require_format(receipt, path)
    if (
        not all(isinstance(receipt.get(key), kind) for key, kind in REQUIRED.items())
        or not receipt["outputs"]
    ):
        return None
    return version_1.upgraded(receipt) if receipt["format"] == 1 else receipt


def result_hash(receipt: Receipt) -> str:
    """That of the first output, by which the ledger and the store know a result."""
    return next(iter(receipt["outputs"].values()))


def setting_changes(stored: dict[str, Any], wanted: dict[str, Any]) -> list[tuple[str, Any, Any]]:
    return list(differences(filled(stored, wanted), wanted))


def in_words(changes: list[tuple[str, Any, Any]]) -> str:
    return "; ".join(f"{key} {old!s:.60}, not {new!s:.60}" for key, old, new in changes[:3])


def files_of(job: Job) -> dict[str, Any]:
    """A file beside the first output goes by its bare name, so that a receipt can serve another run."""
    beside = job.name.rpartition("/")[0] + "/"

    def shortened(names: dict[str, str]) -> dict[str, str]:
        bare = {key: name.removeprefix(beside) for key, name in names.items()}
        return {key: names[key] if "/" in name else name for key, name in bare.items()}

    return {"under": beside.split("/")[0], "inputs": shortened(job.inputs), "outputs": shortened(job.outputs)}


def _job_of(receipt: Receipt, place: PurePosixPath) -> Job | None:
    """None unless the receipt at `place` names files of its own study, and belongs there."""
    try:
        files = version_1.files(receipt, place) if receipt["format"] == 1 else receipt["files"]
        beside = PurePosixPath(files["under"]) / place.parents[1]
        outputs, inputs = (
            {key: name if "/" in name else f"{beside}/{name}" for key, name in files[part].items()}
            for part in ("outputs", "inputs")
        )
        job = Job(receipt["node"], outputs, inputs, receipt["settings"])
        belongs = job.receipt == f"{files['under']}/{place}" and outputs.keys() == receipt["outputs"].keys()
    except (KeyError, TypeError, AttributeError, IndexError, StopIteration):
        return None
    return job if belongs and all(map(_SAFE_NAME.fullmatch, [*outputs.values(), *inputs.values()])) else None


def _receipt_paths(place: Path, skipped: tuple[str, ...] = NOT_RESULTS) -> Iterator[Path]:
    """A bundle that was exported into a study's folder is no part of the study."""
    for each in sorted(place.glob("[!.]*/")):
        if each.name == "provenance":
            yield from sorted(each.glob("[!.]*.json"))
        elif each.name not in skipped and not (each / MANIFEST).exists():
            yield from _receipt_paths(each, skipped=())


def recorded_jobs(folder: Folder) -> dict[Job, Receipt]:
    """Every job that has left a receipt in the folder, as it was done."""
    found = {}
    for root in dict.fromkeys((folder.results, folder.reports)):
        for path in _receipt_paths(root):
            receipt = read_receipt(path)
            job = receipt and _job_of(receipt, PurePosixPath(path.relative_to(root)))
            if job and receipt and folder / job.receipt == path:
                found[job] = receipt
    return found
