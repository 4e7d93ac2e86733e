"""The workflow on machines unlike a developer's."""

import os
import shutil
import signal
import time

import pytest

FIRST_RUN = "results/tiny/runs/stdpc-ce/seed-6/history.parquet"


def forbid_caches(project):
    """Root may write to read-only folders, so a file stands wherever a cache's folder would be made."""
    for folder in [path for path in (project.root / "src").rglob("*") if path.is_dir()]:
        if folder.name != "__pycache__":
            shutil.rmtree(folder / "__pycache__", ignore_errors=True)
            (folder / "__pycache__").touch()
    (project.root / "home").touch()
    kept = {
        key: value for key, value in project.environment.items() if not key.startswith(("XDG_", "NUMBA_"))
    }
    project.environment = kept | {"HOME": str(project.root / "home")}


def test_with_a_read_only_install_and_home_a_long_tmpdir_and_a_profile_of_ones_own(project, tmp_path):
    weights = project.contents("runs/stdpc-ce/seed-6/checkpoint.*")
    project.forget_results()
    forbid_caches(project)
    scratch = tmp_path / ("long" * 30)
    scratch.mkdir()
    project.environment["TMPDIR"] = str(scratch)
    (project.root / "profiles/default/config.yaml").write_text("printshellcmds: true\n")
    project.pcprobe("run", "--cores", 1, FIRST_RUN)
    assert weights and project.contents("runs/stdpc-ce/seed-6/checkpoint.*") == weights
    # With Snakemake's own settings, newer inputs would start the job again.
    (project.results / "data.safetensors").touch()
    assert "Nothing to be done" in project.pcprobe("run", "--cores", 1, FIRST_RUN)


def test_snakemake_takes_config_as_it_was_typed(project):
    (project.root / "config/studies/2024_01.yaml").write_text("extends: tiny\n")
    (project.root / "more.yaml").write_text("seeds: [010, 011, 012]\n")
    planned = project.planned("--configfile", "more.yaml", "--config", "study=2024_01")
    assert "results/2024_01/runs/bpc/seed-12/checkpoint.safetensors" in planned
    said = project.snakemake("--config", "data_dir=~nobody-of-that-name/d", fails=True)
    assert "data_dir: there is no home folder" in said and 'File "' not in said


def test_slurm_is_given_more_than_four_gpu_jobs_at_once(project, tmp_path):
    """Slurm's commands are stand-ins, under which no job ever starts."""
    pytest.importorskip("snakemake_executor_plugin_slurm")
    commands, submitted = tmp_path / "bin", tmp_path / "submitted"
    commands.mkdir()
    submitted.touch()
    for name in ("sbatch", "sinfo", "squeue", "sacct", "sacctmgr", "scancel", "scontrol", "sshare", "srun"):
        body = f'echo "$@" >> {submitted}; echo $$' if name == "sbatch" else ""
        (commands / name).write_text(f"#!/bin/sh\n{body}\n")
        (commands / name).chmod(0o755)
    project.environment["PATH"] = f"{commands}{os.pathsep}{os.environ['PATH']}"
    options = ["--slurm-status-command", "squeue", "--slurm-no-account"]
    changes = ["--config", "device=cuda"]
    project.forget_results()
    with (tmp_path / "output").open("w") as output:
        process = project.start(
            "pcprobe", "run", "--slurm", *options, *changes, stdout=output, start_new_session=True
        )
        deadline = time.monotonic() + 120
        while (
            submitted.read_text().count("--gpus=1") < 8
            and process.poll() is None
            and time.monotonic() < deadline
        ):
            time.sleep(0.1)
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    assert submitted.read_text().count("--gpus=1") == 8, (tmp_path / "output").read_text()
