"""A change of code that alters no result costs no training, and one that alters a result is caught."""

import json
import re
import shutil

import pandas as pd
import pytest

from pcprobe.pipeline import ledger
from pcprobe.pipeline.formats import embedded
from pcprobe.pipeline.job import Folder

CE, MSE, BPC = ({f"runs/{name}/seed-{n}" for n in (6, 7, 8)} for name in ("stdpc-ce", "stdpc-mse", "bpc"))
EVERY_RUN = CE | MSE | BPC | {"calibration/alpha-0.0001/seed-1", "calibration/alpha-1e-05/seed-1"}
READOUT = "others.min(axis=1) - energies[is_predicted]"


def source_with(project, text):
    """The one file that has `text`, so that these tests outlive a move of it."""
    (path,) = (each for each in (project.root / "src").rglob("*.py") if text in each.read_text())
    return path.relative_to(project.root)


def plant(project, old, new):
    project.edit(source_with(project, old), old, new)


def stale(project):
    rows = json.loads(project.pcprobe("status", "--json", stderr=None))["runs"]
    return {row["run"] for row in rows if row["state"] == "stale"}


def rename_in_each_package(project):
    """One private function of each, and the variable that once cost a user their study."""
    plant(project, "saved_at", "last_saved")
    for package in (project.root / "src/pcprobe").glob("[!_]*/"):
        for path in sorted(package.rglob("*.py"), key=lambda path: "kernels" in path.name):
            if found := re.search(r"^def (_[a-z_]+)\(", path.read_text(), re.MULTILINE):
                path.write_text(re.sub(rf"(?<![\w\"]){found[1]}\b", f"{found[1]}_renamed", path.read_text()))
                break


def test_renaming_costs_nothing_whether_the_study_is_finished_or_half_done(built, project):
    rename_in_each_package(project)
    assert "passed" in project.pcprobe("audit")
    project.pcprobe("export", "bundle")
    assert not any(name.startswith("results/") for name in project.planned())
    for name in ("runs/bpc/seed-8", "store"):
        shutil.rmtree(project.results / name)
    lines = [entry for entry in project.ledger() if entry["run"] != "runs/bpc/seed-8"]
    (project.results / "ledger.jsonl").unlink()
    ledger.append(Folder(project.results, project.reports), *lines)

    project.snakemake()
    assert sorted(project.trained()) == sorted(built.trained())
    (checked,) = (entry for entry in project.ledger() if entry["event"] == "checked")
    assert set(checked["runs"]) == EVERY_RUN - {"runs/bpc/seed-8"}
    assert project.report()["confirmatory"] and project.report()["p"] == built.report()["p"]
    assert "Nothing to be done" in project.snakemake()


def test_an_interrupted_run_carries_on_after_a_rename_but_not_after_a_change(built, project):
    train = ("train", "--study", "tiny", "--condition", "stdpc-ce", "--seed", 6, "--out", "run")
    saving = "resume.save(start, start, asdict(at), self.total)"
    plant(project, saving, f"{saving}; assert 'checking' in self.name, 'interrupted'")
    assert project.start("pcprobe", *train).wait() != 0
    (state,) = (project.root / "run").glob(".resume-*")
    plant(project, "; assert 'checking' in self.name, 'interrupted'", "")

    plant(project, "beta1=0.9,", "beta1=0.8,")
    project.pcprobe(*train)
    assert state.exists()
    plant(project, "beta1=0.8,", "beta1=0.9,")
    project.pcprobe(*train)
    facts = (
        embedded(each / "checkpoint.safetensors")["facts"]
        for each in (state.parent, built.results / "runs/stdpc-ce/seed-6")
    )
    assert not state.exists() and next(facts) == next(facts)


PLANTED = {
    "loss": (
        "half_mean_square(logits - clamp).mean()",
        "1.001 * half_mean_square(logits - clamp).mean()",
        MSE,
    ),
    "augmentation": ('mode="reflect"', 'mode="symmetric"', EVERY_RUN),
    "optimiser": ("beta2=0.999", "beta2=0.99", EVERY_RUN),
    "later epoch": ("default_rng([seed, epoch])", "default_rng([seed, 0])", EVERY_RUN),
    "fast solver's float32": ("map.learn(as_array(slope))", "map.learn(as_array(-slope))", EVERY_RUN),
}


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_change_makes_just_the_runs_that_it_reaches_stale(project, name):
    old, new, runs = PLANTED[name]
    plant(project, old, new)
    assert stale(project) == runs


def test_a_change_to_the_fast_solvers_noise_alone_is_caught(project):
    noisy, target = ("--config", "conditions={stdpc-mse: {train_noise: 0.01}}"), "runs/stdpc-mse/seed-6"
    project.snakemake(f"results/tiny/{target}/history.parquet", *noisy)
    plant(project, "[next(increments) for _ in weights.T]", "[1.05 * next(increments) for _ in weights.T]")
    said = project.snakemake(f"results/tiny/{target}/history.parquet", "--dry-run", *noisy)
    assert "the code of node train has changed: in a miniature of the job, fast in float64" in said


def test_a_changed_default_is_a_changed_plan_and_other_runs(project):
    plant(project, 'Literal["mean", "sum"] = "mean"', 'Literal["mean", "sum"] = "sum"')
    failures = "\n".join(project.failures())
    assert "conditions.bpc.reduction: registered as mean, now sum" in failures
    assert (
        "seed-6/checkpoint.safetensors: made with other settings: dynamics.reduction mean, not sum"
        in failures
    )
    assert "not up to date" in project.pcprobe("export", "bundle", fails=True)


def test_a_changed_readout_is_on_record_with_the_earlier_tables_until_it_is_undone(built, project):
    plant(project, READOUT, f"-({READOUT})")
    assert any("probe_margin in row 0" in failure for failure in project.failures())
    project.snakemake("reports/h1.json")
    report = project.report()
    assert report["mean"] != built.report()["mean"] and not report["confirmatory"]
    assert "numbers changed after a verdict existed" in report["deviations"][0]
    assert not (project.reports / "h2.json").exists() and not (project.root / "reports/h2.json").exists()
    (entry,) = (each for each in project.ledger() if each.get("file") == "results/summary.parquet")
    assert "probe_auroc2 in row 0 was" in entry["what"] and project.trained() == built.trained()
    kept = pd.read_parquet(project.results / entry["kept"].removeprefix("results/"))
    assert kept.equals(pd.read_parquet(built.results / "summary.parquet"))

    plant(project, f"-({READOUT})", READOUT)
    project.snakemake("reports/h1.json")
    assert project.report()["confirmatory"] and project.ledger()[-1]["undone"]


def test_a_changed_post_hoc_number_reaches_every_report_and_deleting_it_first_hides_nothing(project):
    plant(project, ".mean() / target", ".mean() / target / 2")
    for name in ("temperature.parquet", "provenance/temperature.json"):
        (project.results / name).unlink()
    project.snakemake("reports/h2.json")
    assert "results/temperature.parquet" in project.report("h2")["deviations"][0]


def test_a_compiled_cache_does_not_keep_a_constant_from_another_file(built, tmp_path):
    (tmp_path / "prior.py").write_text("SD = 1\n")
    (tmp_path / "density.py").write_text(
        "from prior import SD\nfrom pcprobe.compiled import compiler\n"
        "@compiler()\ndef sd():\n    return SD\nprint(sd(), len(sd.stats.cache_hits))"
    )
    folder = type(built)(tmp_path)
    assert [folder.call("python", "density.py") for _ in range(2)] == ["1 0\n", "1 1\n"]
    (tmp_path / "prior.py").write_text("SD = 22\n")
    (old,) = tmp_path.rglob("*.nbc")
    content = old.read_bytes()
    assert folder.call("python", "density.py") == "22 0\n" and not old.exists()
    old.write_bytes(content)  # As a parallel job would find it, if it had not been replaced yet.
    assert folder.call("python", "density.py") == "22 1\n"
