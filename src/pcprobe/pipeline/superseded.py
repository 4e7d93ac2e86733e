"""Finished runs are set aside, never discarded, and come back if their settings do."""

from collections.abc import Iterable
from pathlib import Path

from pcprobe.files import copy_atomically, file_digest
from pcprobe.pipeline.freshness import Freshness
from pcprobe.pipeline.job import Folder, Job, read_receipt
from pcprobe.pipeline.ledger import result_event

NAME = "superseded"


def visible(folder: Path) -> list[Path]:
    """A folder's files, less locks, resume states and unfinished writes."""
    return [path for path in sorted(folder.rglob("*")) if path.is_file() and not path.name.startswith(".")]


def copy_missing(paths: Iterable[Path], source: Path, target: Path) -> None:
    """Copy files from under `source` to the same places under `target`. What `target` has stays."""
    for path in paths:
        if path.is_file() and not (copy := target / path.relative_to(source)).exists():
            copy_atomically(path, copy)


def _shelf(job: Job, folder: Folder, checkpoint: str) -> Path:
    return folder.results / NAME / (job.run or "") / checkpoint[:12]


def set_aside(job: Job, folder: Folder, only: Iterable[str] = ()) -> None:
    """Copy a training job's folder, or `only` some files, to `superseded/<run>/<checkpoint hash>/`."""
    recorded = (folder.receipt(job) or {}).get("outputs", {}).get("checkpoint")
    if checkpoint := file_digest(folder / job.name) or recorded:
        source = (folder / job.name).parent
        paths = [folder / name for name in only] or visible(source)
        copy_missing(paths, source, _shelf(job, folder, checkpoint))


def restore(job: Job, state: Freshness) -> bool:
    """Bring back the latest result that fits `job`, unless a rerun was asked for."""
    folder, ledger, run = state.folder, state.ledger, job.run or ""
    if ledger.request(run):
        return False
    known = {_shelf(job, folder, entry["checkpoint"]): entry for entry in ledger.results(run)}
    latest = [_shelf(job, folder, entry["checkpoint"]) for entry in reversed(ledger.results(run))]
    for shelf in (*latest, *sorted(set((folder.results / NAME / run).glob("*/")) - set(known))):
        kept = {name: shelf / Path(name).relative_to(Path(job.name).parent) for name in job.outputs.values()}
        receipt_path = shelf / "provenance" / Path(job.receipt).name
        receipt = read_receipt(receipt_path)
        if not receipt or state.mismatch(job, receipt):
            continue
        if any(file_digest(kept[name]) != receipt["outputs"].get(key) for key, name in job.outputs.items()):
            continue
        present, entry = ledger.result(run), known.get(shelf)
        if present and entry and present["checkpoint"] != entry["checkpoint"]:
            ledger.append(result_event("restored", run, receipt, plan=entry["plan"]))
        moves = kept | {job.receipt: receipt_path}
        for name, source in moves.items():
            copy_atomically(source, folder / name)
        for source in moves.values():
            source.unlink()
        return True
    return False
