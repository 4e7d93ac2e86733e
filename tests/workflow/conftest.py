"""A copy of the project with a study that takes seconds, driven through the real commands."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import cache_from_source
from pathlib import Path

import forking
import pytest
from filelock import FileLock

REPOSITORY = Path(__file__).parents[2]
TINY = """\
extends: demo
data: {train_images: 200}
training: {epochs: 2}
evaluation: {images: 160, registered_images: 120}
seeds: [6, 7, 8]
calibration: {alphas: [1.0e-4, 1.0e-5], seeds: [1], accuracy_tolerance: 0.5}
conditions: {bpc: {train_steps: 8, probe_steps: 12}}
"""


class Project:
    def __init__(self, root, study="tiny"):
        self.root = root
        self.results, self.reports = root / "results" / study, root / "reports" / study
        self.environment = forking.ENVIRONMENT | {
            "PYTHONPATH": f"{root / 'src'}{os.pathsep}{REPOSITORY / 'src'}"
        }

    def start(self, program, *arguments, **options):
        return subprocess.Popen(
            [Path(sys.executable).with_name(program), *map(str, arguments)],
            cwd=self.root,
            env=self.environment,
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options,
        )

    def call(self, program, *arguments, fails=False, fresh=False, **options):
        """`fresh` asks for a new interpreter, even where a fork with the libraries loaded would do."""
        if fresh or program == "python" or options.keys() - {"stderr"} or not forking.suits(self.environment):
            process = self.start(program, *arguments, **options)
            output, status = process.communicate(timeout=forking.SECONDS)[0], process.returncode
        else:
            command = [Path(sys.executable).with_name(program), *arguments]
            status, output = forking.run(command, self.root, self.environment["PYTHONPATH"], **options)
        assert bool(status) == fails, output
        assert "Traceback" not in output, output
        return output

    def snakemake(self, *arguments, **options):
        return self.call("snakemake", "--cores", "2", *arguments, **options)

    def pcprobe(self, *arguments, **options):
        return self.call("pcprobe", *arguments, **options)

    def planned(self, *arguments):
        """The first output of each job that a dry run lists, without the study's name."""
        lines = re.findall(r"^Job \d+: (\S+):", self.snakemake("--dry-run", *arguments), re.MULTILINE)
        return {line.replace("/tiny/", "/") for line in lines}

    def failures(self, *arguments):
        """What the audit, which must fail, says."""
        report = json.loads(
            self.pcprobe("audit", "--json", *arguments, fails=True, stderr=subprocess.DEVNULL)
        )
        return [
            f"{each['file']}: {each['cause']}" for check in report["checks"] for each in check["failures"]
        ]

    def report(self, name="h1"):
        return json.loads((self.reports / f"{name}.json").read_text())

    def ledger(self):
        return [json.loads(line) for line in (self.results / "ledger.jsonl").read_text().splitlines()]

    def trained(self):
        return [entry["run"] for entry in self.ledger() if entry["event"] == "trained"]

    def contents(self, pattern="runs/*/*/*.*"):
        paths = (path for path in self.results.glob(pattern) if not path.name.startswith("."))
        return {path.relative_to(self.results).as_posix(): path.read_bytes() for path in paths}

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))
        # Python would trust its bytecode after an edit of the same length within the same second.
        Path(cache_from_source(self.root / name)).unlink(missing_ok=True)

    def forget_results(self):
        for name in ("results", "reports"):
            shutil.rmtree(self.root / name)


@pytest.fixture(scope="session")
def built(tmp_path_factory, worker_id):
    """The finished study, built once for all workers. Tests must not change it."""
    base = tmp_path_factory.getbasetemp()
    root = (base if worker_id == "master" else base.parent) / "built"
    project = Project(root)
    with FileLock(f"{root}.lock"):
        if not root.exists():
            for name in ("workflow", "config", "profiles"):
                shutil.copytree(REPOSITORY / name, root / name)
            shutil.copy(REPOSITORY / "Snakefile", root)
            (root / "config/studies/tiny.yaml").write_text(TINY)
            (root / "config/config.yaml").write_text("study: tiny\n")
            project.pcprobe("register", fresh=True)
            project.snakemake(fresh=True)  # So what tests compare with it had another seed for `hash`.
    return project


@pytest.fixture
def project(built, tmp_path):
    """A copy with new timestamps on its results and no `.snakemake/`, as a colleague would receive it."""
    root = tmp_path / "copy"
    shutil.copytree(built.root, root, ignore=shutil.ignore_patterns(".snakemake", "results", "reports"))
    for name in ("reports", "results"):
        shutil.copytree(built.root / name, root / name, copy_function=shutil.copy)
    # `built` runs the repository's src/, so whatever has been compiled so far comes with it.
    being_written = shutil.ignore_patterns("*.tmp.*", "*.pyc.*", "tmp*")
    shutil.copytree(REPOSITORY / "src", root / "src", ignore=being_written)
    yield Project(root)
    shutil.rmtree(root)
