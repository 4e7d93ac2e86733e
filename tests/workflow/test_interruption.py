"""Kills, a full disk and second writers lose nothing and change no bit."""

import json
import os
import random
import resource
import signal
import time
from contextlib import suppress

import pytest

from pcprobe.files import locked
from pcprobe.pipeline.formats import embedded

TRAIN = ("train", "--study", "tiny", "--condition", "stdpc-ce", "--seed", 6, "--out")


def saved(project):
    """Per run: the step that a restart would begin from, and infinity once it is finished."""
    steps = {path.parent: embedded(path)["position"]["step"] for path in project.results.rglob(".resume-*s")}
    return steps | {
        path.parents[1]: float("inf") for path in project.results.rglob("provenance/checkpoint.json")
    }


def written(project):
    with suppress(FileNotFoundError):
        return {(path, path.stat().st_mtime_ns) for path in project.results.glob("*/*/seed-*/*.*[st]")}


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stdout.read() if process.stdout else "it ended by itself"
        time.sleep(0.02)


def heed_ctrl_c():
    """A shell's background job ignores SIGINT, and so would its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_kills_at_twenty_random_points(built, project):
    project.forget_results()
    chance, progress = random.Random(0), {}
    for kill in range(20):
        before = written(project)
        with (project.root / "log").open("w") as log:
            process = project.start(
                "snakemake",
                "reports/h1.json",
                "--cores",
                1,
                stdout=log,
                start_new_session=True,
                preexec_fn=heed_ctrl_c,
            )
        # Start-up is most of so small a study, so the random delay counts from the first write to a run.
        wait_for(lambda before=before: (written(project) or set()) - before, process)
        time.sleep(chance.uniform(0, 0.25))
        if kill % 4 == 3:
            process.kill()  # Snakemake alone: its jobs must not carry on without it.
        else:
            os.killpg(process.pid, signal.SIGINT if kill % 4 == 2 else signal.SIGKILL)
        assert process.wait(60) != 0
        time.sleep(0.1)
        earlier, progress = progress, saved(project)
        assert all(progress[run] >= step for run, step in earlier.items())
    project.snakemake("reports/h1.json")
    assert project.contents() == built.contents()
    assert project.report() == built.report() and len(project.ledger()) == 11
    assert not list(project.results.rglob(".resume-*")) and "passed" in project.pcprobe("audit")


def test_train_carries_on_after_a_kill_and_a_full_disk(built, tmp_path):
    whole, broken, steps = tmp_path / "whole", tmp_path / "broken", ("--steps", 300)
    built.pcprobe(*TRAIN, whole, *steps)
    process = built.start("pcprobe", *TRAIN, broken, *steps)
    wait_for(lambda: list(broken.glob(".resume-*s")), process)
    process.kill()
    process.communicate()
    (state,) = broken.glob(".resume-*s")
    content = state.read_bytes()

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(content) // 2,) * 2)

    assert state.name in built.pcprobe(*TRAIN, broken, *steps, fails=True, preexec_fn=fill_the_disk)
    built.pcprobe(*TRAIN, broken, "--steps", 2)
    assert state.read_bytes() == content
    built.pcprobe(*TRAIN, broken, *steps)
    for name in ("checkpoint.safetensors", "history.parquet"):
        assert (broken / name).read_bytes() == (whole / name).read_bytes()


@pytest.mark.parametrize("held", ["", "runs/stdpc-ce/seed-6"])
def test_two_processes_never_write_one_run(project, held):
    run = project.results / "runs/stdpc-ce/seed-6"
    before = project.contents()
    with locked(project.results / held, "it"):
        target = run.relative_to(project.root) / "checkpoint.safetensors"
        assert "another process is writing" in project.snakemake(target, "--force", fails=True)
        if held:
            assert "another process is writing" in project.pcprobe(*TRAIN, run, fails=True)
            rows = json.loads(project.pcprobe("status", "--json"))["runs"]
            assert [row["run"] for row in rows if row["state"] == "running"] == [held]
    assert project.contents() == before
