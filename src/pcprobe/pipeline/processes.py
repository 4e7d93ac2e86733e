"""Each job gets a process of its own, forked from a server that has the libraries loaded."""

import multiprocessing
import multiprocessing.connection
import os
import sys
import threading
import traceback
from collections.abc import Iterable
from pathlib import Path

from pcprobe.errors import InputError
from pcprobe.pipeline.job import Folder
from pcprobe.pipeline.runner import run_job
from pcprobe.pipeline.study import BaseStudy

NODES = "PCPROBE_PRELOADED_NODES"
_CONTEXT = multiprocessing.get_context("forkserver")
_STARTING = threading.Lock()


def preload(nodes: Iterable[str]) -> None:
    os.environ[NODES] = " ".join(sorted(set(nodes)))
    # A child imports the parent's main script again, which is Snakemake's.
    _CONTEXT.set_forkserver_preload(["snakemake.cli", "pcprobe.pipeline.warm"])


def run_in_process(study: BaseStudy, folder: Folder, target: str, log: Path) -> None:
    process = _CONTEXT.Process(target=_child, args=(study, folder, target, log))
    with _STARTING:
        process.start()
    # Waiting on the sentinel first keeps `join` from racing another thread's `start`, which reaps children.
    multiprocessing.connection.wait([process.sentinel])
    with _STARTING:
        process.join()
    if process.exitcode:
        said = log.read_text().strip() if log.exists() else ""
        raise InputError(said or f"the job for {folder / target} ended with status {process.exitcode}")


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _child(study: BaseStudy, folder: Folder, target: str, log: Path) -> None:
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    try:
        run_job(study, folder, target)
        log.write_text(f"built {folder / target}\n")
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        said = str(error) if isinstance(error, InputError | OSError) else traceback.format_exc()
        try:
            log.write_text(said + "\n")
        except OSError:  # A full disk has no room for the message either.
            print(said, file=sys.stderr)
        sys.exit(1)
