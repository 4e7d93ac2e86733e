"""Each job gets a process of its own, forked from a server that has the libraries loaded."""

import multiprocessing
import multiprocessing.connection
import multiprocessing.util
import os
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from pcprobe.errors import InputError
from pcprobe.pipeline.code import SHIPPED

NODES = "PCPROBE_PRELOADED_NODES"
CALLER = "PCPROBE_CALLER"
_CONTEXT = multiprocessing.get_context("forkserver")
_STARTING = threading.Lock()
_PROGRAMS: list[subprocess.Popen] = []


def snakemake_command(arguments: Iterable[str]) -> list[str]:
    """Snakemake, on the workflow that ships with this package."""
    return [sys.executable, "-m", "snakemake", "--snakefile", str(SHIPPED / "Snakefile"), *arguments]


def snakemake_environment() -> dict[str, str]:
    """Snakemake does not start without a cache. If the user's is read-only, the working folder holds one."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "snakemake")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
    except OSError:
        return os.environ | {"XDG_CACHE_HOME": str(Path(".snakemake/cache").resolve())}
    return dict(os.environ)


def call_snakemake(arguments: Iterable[str], call: str) -> int:
    """Returns its exit status. It watches a pipe from this process, and so ends if this is killed."""
    theirs, ours = os.pipe()
    try:
        environment = snakemake_environment() | {CALLER: f"{theirs} {call}"}
        return subprocess.call(snakemake_command(arguments), env=environment, pass_fds=[theirs])
    finally:
        os.close(theirs)
        os.close(ours)


def _leave_after(wait: Callable[[], object]) -> None:
    def leave() -> None:
        wait()
        for program in _PROGRAMS:
            program.kill()
        os._exit(1)

    threading.Thread(target=leave, daemon=True).start()


def follow_caller() -> str | None:
    """Snakemake's side of `call_snakemake`. Returns the name of the call, if that started it."""
    if CALLER not in os.environ:
        return None
    pipe, call = os.environ.pop(CALLER).split()
    _leave_after(lambda: os.read(int(pipe), 1))
    return call


def run_program(arguments: list[str], environment: dict[str, str], log: Path) -> int:
    """For a job that calls a user's program, which must not outlive the job. Returns its exit status."""
    with log.open("wb") as file:
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": subprocess.STDOUT}
        _PROGRAMS.append(subprocess.Popen(arguments, env=environment, **streams))
        return _PROGRAMS[-1].wait()


def _keep_socket_path_short() -> None:
    """The server's socket is in the temporary folder, and a socket's path may have only about 100 bytes."""
    usual = tempfile.gettempdir()
    if len(os.fsencode(usual)) > 64:
        tempfile.tempdir = "/tmp"
        try:
            multiprocessing.util.get_temp_dir()  # It remembers the folder that it makes.
        finally:
            tempfile.tempdir = usual


def preload(nodes: Iterable[str]) -> None:
    os.environ[NODES] = " ".join(sorted(set(nodes)))
    _CONTEXT.set_forkserver_preload(["pcprobe.pipeline.warm"])


@contextmanager
def _main_hidden() -> Iterator[None]:
    """Or multiprocessing has each child import the main script again, and with it all of Snakemake."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def run_in_process(task: Callable[[], None], target: Path, log: Path) -> None:
    process = _CONTEXT.Process(target=_child, args=(task, target, log))
    with _STARTING, _main_hidden():
        _keep_socket_path_short()
        process.start()
    # Waiting on the sentinel first keeps `join` from racing another thread's `start`, which reaps children.
    multiprocessing.connection.wait([process.sentinel])
    with _STARTING:
        process.join()
    if process.exitcode:
        said = log.read_text().strip() if log.exists() else ""
        raise InputError(said or f"the job for {target} ended with status {process.exitcode}")


def _child(task: Callable[[], None], target: Path, log: Path) -> None:
    if parent := multiprocessing.parent_process():
        _leave_after(parent.join)
    try:
        task()
        log.write_text(f"built {target}\n")
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        said = str(error) if isinstance(error, InputError | OSError) else traceback.format_exc()
        try:
            log.write_text(said + "\n")
        except OSError:  # A full disk has no room for the message either.
            print(said, file=sys.stderr)
        sys.exit(1)
