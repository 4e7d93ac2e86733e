"""What `pcprobe run` shows."""

import pytest

from pcprobe.pipeline.job import Folder, Job
from pcprobe.pipeline.terminal import Snapshot, TimeLeft


def test_a_build_is_a_few_lines_that_end_with_the_verdicts_and_the_page(project):
    said = project.pcprobe("run", "--cores", 2, "--config", "title=Mine").splitlines()
    assert len(said) < 15 and any("of 2 jobs done" in line for line in said)
    assert said[-6] == "Mine" and said[-1] == "The report is reports/tiny/index.html"
    assert said[-3].startswith(f"  H1: {project.report()['verdict']} (")
    (log,) = project.results.glob("logs/run-*.log")
    assert "Finished jobid" in log.read_text()
    assert project.snakemake("--config", "title=Mine").splitlines()[-6:] == said[-6:]
    assert "Job stats" in project.pcprobe("run", "--dry-run")


def test_a_failure_shows_its_cause(project):
    (project.root / "workflow/local.smk").write_text("rule mine:\n    shell: 'exit 7'\n")
    assert "exit 7" in project.pcprobe("run", "--cores", 1, "mine", fails=True)


def test_the_time_left_goes_by_finished_jobs_of_the_same_kind(built):
    def training(run):
        return Job("train", {"checkpoint": f"results/runs/{run}/checkpoint.safetensors"})

    done, waiting = [training("bpc/seed-6")], [training(f"bpc/seed-{n}") for n in range(20, 26)]
    left = TimeLeft(Folder(built.results, built.reports))
    assert left(Snapshot([], [], waiting, 2)) is None
    assert left(Snapshot(done, [], waiting, 2)) == pytest.approx(3 * left.seconds[done[0]])
