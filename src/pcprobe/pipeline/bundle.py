"""A bundle: a study's tables, reports and receipts in one folder, without checkpoints, images or labels."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from pcprobe.errors import InputError
from pcprobe.files import (
    FORMAT,
    copy_atomically,
    file_digest,
    json_bytes,
    locked,
    read_json,
    require_format,
)
from pcprobe.pipeline import ledger
from pcprobe.pipeline.freshness import Freshness
from pcprobe.pipeline.job import Folder, Job
from pcprobe.pipeline.study import BaseStudy
from pcprobe.pipeline.superseded import visible
from pcprobe.studies.loading import validated
from pcprobe.studies.probe.graph import SELECTION, SWEEP

MANIFEST = "manifest.json"


def _folder(root: Path) -> Folder:
    return Folder(root, root, root / "registration.json", bundle=True)


def _shared(job: Job) -> list[str]:
    """The receipt comes last, so that a copy that is cut short vouches for nothing."""
    return [*job.shared, job.receipt]


def _contents(root: Path) -> dict[str, str | None]:
    paths = (path for path in visible(root) if path != root / MANIFEST)
    return {path.relative_to(root).as_posix(): file_digest(path) for path in paths}


def open_bundle(root: Path) -> tuple[BaseStudy, Folder, list[tuple[Path, str]]]:
    """The bundle's study and folder, and each file that is not as its manifest says."""
    if not (root / MANIFEST).is_file():
        raise InputError(
            f"{root} is not a bundle: it has no {MANIFEST}. For a study of your own, use --study"
        )
    manifest = read_json(root / MANIFEST)
    require_format(manifest, root / MANIFEST)
    if not all(isinstance(manifest.get(key), dict) for key in ("study", "files")):
        raise InputError(f"{root / MANIFEST} is damaged: it must have `study` and `files`")
    listed, found, faults = manifest["files"], _contents(root), []
    for name in listed | found:
        if name not in found:
            faults.append((root / name, "deleted: the manifest lists it"))
        elif name not in listed:
            faults.append((root / name, "an extra file, which the manifest does not list"))
        elif listed[name] != found[name]:
            faults.append((root / name, "edited, truncated or swapped: its hash is not the manifest's"))
    return validated(manifest["study"]), _folder(root), faults


def _exportable(state: Freshness, partial: bool) -> list[Job]:
    for job in state.jobs:
        if job.shared and not partial and (problem := state.cause(job)):
            raise InputError(f"the study is not up to date ({problem}). Run it, or export it with --partial")
    jobs = [job for job in state.jobs if not any(map(state.problem, state.runs.get(job.run or "", [job])))]
    if not any(job.shared for job in jobs):
        raise InputError("there is nothing finished to export")
    return jobs


def _require_replaceable(out: Path, staged: Path) -> None:
    """Only a bundle is replaced, and only by one that has all its runs, or their recorded reruns."""
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    if not (out / MANIFEST).is_file():
        raise InputError(f"{out} exists and is not a bundle; choose another folder")
    (old, _, faults), (new, _, _) = open_bundle(out), open_bundle(staged)
    if old.name != new.name or faults:
        what = "{}: {}".format(*faults[0]) if faults else f"it is study {old.name}"
        raise InputError(f"the bundle in {out} is not replaced ({what}); choose another folder")
    before, after = ledger.Ledger(_folder(out)), ledger.Ledger(_folder(staged))
    for run in before.by_run:
        known = {entry.get("checkpoint") for entry in after.by_run[run]}
        if (out / run).exists() and not (
            (staged / run).exists() and (before.result(run) or {})["checkpoint"] in known
        ):
            raise InputError(f"{out / run} is not among your results; import it, or choose another folder")


def export(study: BaseStudy, folder: Folder, out: Path, partial: bool) -> dict[str, Any]:
    """Returns the manifest."""
    state = Freshness(study.jobs(folder), folder)
    jobs = _exportable(state, partial)
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=out.parent) as scratch:
        bundle = _folder(Path(scratch, "new"))
        copies = [(folder / name, bundle / name) for job in jobs for name in _shared(job)]
        for source, target in (
            *copies,
            (folder / ledger.NAME, bundle / ledger.NAME),
            (folder.registration, bundle.registration),
        ):
            if source and target and source.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("xb") as file:
                    file.write(source.read_bytes())
        manifest = {
            "format": FORMAT,
            "study": study.plain(exclude={"data_dir"}) | {"kind": study.kind},
            "runs": {"planned": len(state.runs), "finished": len({job.run for job in jobs if job.run})},
            "files": _contents(bundle.results),
        }
        (bundle.results / MANIFEST).write_bytes(json_bytes(manifest))
        _require_replaceable(out, bundle.results)
        if out.exists():
            out.rename(Path(scratch, "old"))
        shutil.move(bundle.results, out)
    return manifest


def import_runs(study: BaseStudy, folder: Folder, root: Path) -> dict[str, str]:
    """Restore the bundle's runs that `study` plans and lacks. Returns what became of each of its runs."""
    source_study, bundle, faults = open_bundle(root)
    theirs = Freshness(source_study.jobs(bundle), bundle)
    runs = [run for run, jobs in theirs.runs.items() if any(map(theirs.receipt, jobs))]
    problems = [
        str(problem) for run in runs for job in theirs.runs[run] if (problem := theirs.own_problem(job))
    ]
    if causes := [f"{path}: {cause}" for path, cause in faults] + problems:
        raise InputError(f"nothing was imported: {causes[0]}")
    with locked(folder.results, f"study {study.name}"):
        # The selection tells which α the calibrated runs must have. It is checked and rebuilt like any file.
        if SELECTION in theirs.maker and (bundle / SELECTION).exists() and not (folder / SELECTION).exists():
            for name in _shared(theirs.maker[SWEEP]) + _shared(theirs.maker[SELECTION]):
                copy_atomically(bundle / name, folder / name)
        ours = Freshness(study.jobs(folder), folder)
        outcomes = {run: _import_run(run, theirs, ours) for run in runs}
        if "imported" in outcomes.values():
            # The ledger also knows of runs that were unfinished, being rerun, or outside the plan.
            for run in [run for run in theirs.ledger.by_run if run not in runs or run not in ours.runs]:
                if not ours.ledger.by_run[run]:
                    ours.ledger.append(*theirs.ledger.by_run[run])
        return outcomes


def _import_run(run: str, theirs: Freshness, ours: Freshness) -> str:
    if run not in ours.runs:
        return "not in this study's plan"
    if ours.sealed(run) or (ours.folder / ours.training[run].name).exists():
        return "already here"
    wanted, offered = ([job.settings for job in state.runs[run]] for state in (ours, theirs))
    if wanted != offered or ours.sources(run) != theirs.sources(run):
        return "made with other settings"
    receipt, result = theirs.receipt(theirs.training[run]), theirs.ledger.result(run)
    if not receipt or not result or result["checkpoint"] != receipt["outputs"]["checkpoint"]:
        return "not in the bundle's ledger"
    for job in theirs.runs[run]:
        for name in _shared(job):
            copy_atomically(theirs.folder / name, ours.folder / name)
    # The run's past comes with it, so that importing hides no rerun.
    seen = {(entry["time"], entry["event"], entry.get("checkpoint")) for entry in ours.ledger.by_run[run]}
    past = [e for e in theirs.ledger.by_run[run] if (e["time"], e["event"], e.get("checkpoint")) not in seen]
    details = {
        "plan": result["plan"],
        "sources": ours.sources(run),
        "bundle": file_digest(theirs.folder.results / MANIFEST),
    }
    ours.ledger.append(*past, ledger.result_event("imported", run, receipt, **details))
    return "imported"
