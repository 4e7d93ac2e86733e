"""Write a study as a bundle, in place of an earlier one if nothing is lost by that."""

import ctypes
import shutil
import tempfile
from pathlib import Path
from typing import Any

from pcprobe.errors import InputError
from pcprobe.files import FORMAT, json_bytes
from pcprobe.pipeline import ledger
from pcprobe.pipeline.bundle import Bundle, bundle_folder, contents, open_bundle
from pcprobe.pipeline.freshness import Freshness
from pcprobe.pipeline.job import MANIFEST, Folder, Job, is_withheld
from pcprobe.pipeline.ledger import Ledger
from pcprobe.pipeline.receipts import recorded_jobs, result_hash
from pcprobe.pipeline.study import BaseStudy

CHECKPOINT = "/checkpoint.safetensors"
BESIDE_A_BUNDLE = (".", "README", "LICEN", "CITATION")
"""How the names begin in a new repository, which may become a bundle."""


def _exportable(state: Freshness, partial: bool) -> list[Job]:
    faults = {run: state.run_faults(run) for run in state.planned}
    if not partial:
        final = state.study.final_files()
        problems = [fault for each in faults.values() for fault in each]
        problems += [state.without_receipt(name) for name in final if name not in state.maker]
        problems += filter(None, (state.fault(job) for job in state.jobs if not is_withheld(job.name)))
        if problems:
            raise InputError(
                f"the study is not up to date ({problems[0]}). Run it, or export it with --partial"
            )
    jobs = [job for job in state.jobs if not (faults[job.run] if job.run else state.fault(job))]
    if all(is_withheld(name) for job in jobs for name in job.outputs.values()):
        raise InputError("there is nothing finished to export")
    return jobs


def _stage(state: Freshness, jobs: list[Job], root: Path, checkpoints: bool) -> dict[str, Any]:
    folder, bundle = state.folder, bundle_folder(root)
    names = [name for job in jobs for name in (*job.outputs.values(), job.receipt)]
    shared = [name for name in names if not is_withheld(name) or (checkpoints and name.endswith(CHECKPOINT))]
    for name in shared:
        if not (folder / name).exists():
            raise InputError(f"--checkpoints: {(folder / name).parent} was imported without its checkpoint")
    copies = [(folder / name, bundle / name) for name in (*shared, ledger.NAME)]
    for source, target in (*copies, (folder.registration, bundle.registration)):
        if source and target and source.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as file:
                file.write(source.read_bytes())
    manifest = {
        "format": FORMAT,
        "study": state.study.plain(exclude={"data_dir"}),
        "runs": {"planned": len(state.planned), "finished": len({job.run for job in jobs if job.run})},
        "files": contents(root),
    }
    (root / MANIFEST).write_bytes(json_bytes(manifest))
    return manifest


def _require_no_loss(old: Bundle, new: Bundle, partial: bool) -> None:
    """The new bundle must have all the old one's runs, or their recorded reruns, and be no less finished."""
    out = old.folder.results
    if old.study.name != new.study.name or old.faults:
        what = "{}: {}".format(*old.faults[0]) if old.faults else f"it is study {old.study.name}"
        raise InputError(f"the bundle in {out} is not replaced ({what}); choose another folder")
    past, now = Ledger(new.folder), {job.name: result_hash(r) for job, r in recorded_jobs(new.folder).items()}
    for job, receipt in recorded_jobs(old.folder).items():
        if job.run and job.begins_run:
            known = {now.get(job.name), *(entry["checkpoint"] for entry in past.results(job.run))}
            if job.name not in now or result_hash(receipt) not in known:
                raise InputError(
                    f"{out / job.run} is not among your results; import it, or choose another folder"
                )
    for name in old.manifest["files"].keys() - new.manifest["files"].keys():
        if name.endswith(CHECKPOINT):
            raise InputError(f"{out} has checkpoints; give --checkpoints, or choose another folder")
        if partial and "provenance/" not in name:
            raise InputError(f"{out} has {name}, and your study is not so far; choose another folder")


def _carry_over(out: Path, staged: Path, ours: set[str]) -> None:
    """Copy whatever the user keeps in the old bundle, such as `.git` or a README, into the new one."""

    def ignored(place: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(place, name).relative_to(out).as_posix() in ours]

    def copy(source: str, target: str) -> None:
        if Path(target).exists():
            raise InputError(f"{source} is your file, and the bundle has one of that name; move it")
        shutil.copy2(source, target)

    shutil.copytree(out, staged, symlinks=True, ignore=ignored, copy_function=copy, dirs_exist_ok=True)


def _exchange(first: Path, second: Path) -> None:
    """Swap two folders in one step, so that a kill leaves one or the other in place."""
    libc, paths, here, swap = ctypes.CDLL(None), (bytes(first), bytes(second)), -100, 2
    if hasattr(libc, "renameat2") and libc.renameat2(here, paths[0], here, paths[1], swap) == 0:  # Linux
        return
    if hasattr(libc, "renamex_np") and libc.renamex_np(*paths, swap) == 0:  # macOS
        return
    # Network file systems cannot. A kill between these two leaves the old one in plain sight.
    aside = second.rename(second.with_name(f"{second.name}.replaced"))
    first.rename(second)
    aside.rename(first)


def export(
    study: BaseStudy, folder: Folder, out: Path, *, partial: bool, checkpoints: bool
) -> dict[str, Any]:
    """Returns the manifest."""
    state, out = Freshness(study, folder), out.resolve()
    jobs = _exportable(state, partial)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=out.parent) as scratch:
        staged = Path(scratch, "bundle")
        manifest = _stage(state, jobs, staged, checkpoints)
        if not out.exists():
            staged.rename(out)
            return manifest
        ours = set()
        if (out / MANIFEST).is_file():
            old = open_bundle(out)
            _require_no_loss(old, open_bundle(staged), partial)
            ours = {MANIFEST, *old.manifest["files"]}
        elif not out.is_dir() or not all(path.name.startswith(BESIDE_A_BUNDLE) for path in out.iterdir()):
            raise InputError(f"{out} exists and is not a bundle; choose another folder")
        _carry_over(out, staged, ours)
        _exchange(staged, out)
    return manifest
