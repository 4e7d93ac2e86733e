"""What a person sees of a build: one line of progress under `pcprobe run`, and the verdicts at the end."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from pcprobe.files import read_json
from pcprobe.pipeline.job import Folder, Job
from pcprobe.pipeline.receipts import read_receipt
from pcprobe.pipeline.resume import seconds_and_share
from pcprobe.pipeline.study import BaseStudy
from pcprobe.progress import SECONDS, duration

COMPACT = "PCPROBE_COMPACT"
"""`pcprobe run` sets this in Snakemake's environment."""
LINES_SHOWN = 20


class Snapshot(NamedTuple):
    done: list[Job]
    running: list[Job]
    waiting: list[Job]
    at_once: int
    """How many jobs can run side by side."""


def _kind(job: Job) -> tuple[str, str]:
    """Jobs of one kind take about as long as each other: a node, on the seeds of one condition."""
    return job.node, (job.run or "").rpartition("/")[0]


class TimeLeft:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.seconds: dict[Job, float] = {}
        self.finished: set[Job] = set()

    def _note_finished(self, job: Job) -> None:
        self.finished.add(job)
        if receipt := read_receipt(self.folder / job.receipt):
            self.seconds[job] = receipt.get("seconds", 0)

    def __call__(self, now: Snapshot) -> float | None:
        """None until some run has finished an epoch, since runs take nearly all of the time."""
        for job in set(now.done) - self.finished:
            self._note_finished(job)
        shares = {}
        for job in now.running:
            if job.begins_run and (saved := seconds_and_share((self.folder / job.name).parent)):
                self.seconds[job], shares[job] = saved[0] / saved[1], saved[1]
        timed: dict[object, list[float]] = {}
        for job, seconds in self.seconds.items():
            for key in (_kind(job), job.node):
                timed.setdefault(key, []).append(seconds)
        typical, left = {key: fmean(values) for key, values in timed.items()}, []
        for job in (*now.running, *now.waiting):
            if job.begins_run and job.node not in typical:
                return None
            left.append(typical.get(_kind(job), typical.get(job.node, 1)) * (1 - shares.get(job, 0)))
        return max([sum(left) / now.at_once, *left])


def progress_line(now: Snapshot, left: float | None) -> str:
    count = f"{len(now.done)} of {len(now.done) + len(now.running) + len(now.waiting)} jobs done"
    remaining = "time left not known yet" if left is None else f"about {duration(left)} left"
    names = ", ".join(f"{job.node} {job.run or ''}".strip() for job in now.running[:4])
    return f"{count}, {remaining}. Now: {names}" if names else f"{count}, {remaining}."


def _show(snapshot: Callable[[], Snapshot | None], folder: Folder, stop: threading.Event) -> None:
    """A terminal gets one line that is rewritten, and anything else a new line now and then."""
    time_left, due = TimeLeft(folder), 0.0
    while not stop.wait(0.5):
        if not (now := snapshot()):
            continue
        line = progress_line(now, time_left(now))
        if sys.stdout.isatty():
            print(f"\x1b[K{line[: shutil.get_terminal_size().columns - 1]}", end="\r", flush=True)
        elif time.monotonic() >= due:
            print(line, flush=True)
            due = time.monotonic() + SECONDS
    if sys.stdout.isatty():
        print("\x1b[K", end="", flush=True)


@contextmanager
def compact_view(
    folder: Folder, call: str, snapshot: Callable[[], Snapshot | None], failures: list[str]
) -> Iterator[None]:
    """Send Snakemake's account to a file, and show progress in its place. `failures` fills as jobs fail."""
    log, stop = folder.results / "logs" / f"run-{call}.log", threading.Event()
    log.parent.mkdir(parents=True, exist_ok=True)
    viewer = threading.Thread(target=_show, args=(snapshot, folder, stop), daemon=True)
    terminal, failed = os.dup(2), True
    with log.open("ab") as file:
        os.dup2(file.fileno(), 2)
    viewer.start()
    try:
        yield
        failed = False
    finally:
        stop.set()
        viewer.join()
        sys.stderr.flush()
        os.dup2(terminal, 2)
        os.close(terminal)
        if failed:
            print(*dict.fromkeys(failures) or _errors_in(log), sep="\n", file=sys.stderr)
        print(f"The full log is in {log}.", flush=True)


def _errors_in(log: Path) -> list[str]:
    """Snakemake's own words for a failure of a user's rule, or on a cluster."""
    lines = log.read_text(errors="replace").splitlines()
    first = next(
        (n for n, line in enumerate(lines) if line.startswith(("Error in", "RuleException"))), len(lines)
    )
    return lines[first : first + LINES_SHOWN]


def closing_lines(study: BaseStudy, folder: Folder) -> Iterator[str]:
    """The verdicts that have been built, and where the page is. Reports that were stale are gone by now."""
    if reports := [folder / name for name in study.verdict_files() if (folder / name).exists()]:
        with suppress(ValueError, KeyError):  # One that was edited by hand is for the audit to name.
            yield f"\n{study.title}"
            yield from (f"  {name}: {verdict}" for name, verdict in study.verdict_lines(folder))
            if deviations := read_json(reports[0])["deviations"]:
                yield f"These are not confirmatory: {'; '.join(deviations)}."
    if (folder / study.PAGE).exists():
        yield f"The report is {folder / study.PAGE}"
