"""What has been replaced, laid out in `results/<study>/superseded/` for people to look through."""

import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from pcprobe.files import copy_atomically, file_digest
from pcprobe.pipeline import store
from pcprobe.pipeline.job import Folder, Job
from pcprobe.pipeline.receipts import read_receipt, result_hash

NAME = "superseded"


def new_call() -> str:
    """A name for one command, by which what it replaces is kept together."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{secrets.token_hex(2)}"


def visible(folder: Path) -> list[Path]:
    """A folder's files, less hidden ones and those in hidden folders, such as locks and `.git`."""
    found = []
    for path in sorted(folder.glob("[!.]*")):
        found += visible(path) if path.is_dir() and not path.is_symlink() else [path]
    return found


def copy_missing(source: Path, target: Path) -> None:
    if source.is_file() and not target.exists():
        copy_atomically(source, target)


def analysis_name(call: str, name: str) -> str:
    return f"results/{NAME}/analysis/{call}/{name}"


def set_aside(names: Iterable[str], folder: Folder, call: str) -> None:
    """Move tables and reports to `superseded/analysis/<call>/`."""
    for name in names:
        copy_missing(folder / name, folder / analysis_name(call, name))
        (folder / name).unlink(missing_ok=True)


def keep_run(job: Job, folder: Folder) -> None:
    """Copy the run that `job` begins to `superseded/<run>/<its hash>/`, from the store if it is deleted."""
    receipt, home = read_receipt(folder / job.receipt), (folder / job.name).parent
    result = file_digest(folder / job.name) or (receipt and result_hash(receipt))
    if not result:
        return
    shelf = folder.results / NAME / (job.run or "") / result[:12]
    has_own_folder = job.run and home == folder.results / job.run
    own_files = [folder / name for name in (*job.outputs.values(), job.receipt)]
    for path in visible(home) if has_own_folder else own_files:
        copy_missing(path, shelf / path.relative_to(home))
    for key, name in job.outputs.items() if receipt else ():
        copy_missing(store.place_of(folder, receipt or {}) / key, shelf / Path(name).name)
