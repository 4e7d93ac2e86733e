"""What the DAG builds, and that it is the same every time."""

import json
import subprocess

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from pcprobe.pipeline.formats import embedded

H1 = "reports/h1.json"


def test_the_summary_and_the_report_follow_from_the_evaluations(built):
    summary = pd.read_parquet(built.results / "summary.parquet").set_index(["condition", "seed"])
    assert len(summary) == 9
    run = built.results / "runs/bpc/seed-7"
    table = pd.read_parquet(run / "evaluation.parquet")
    assert len(table) == 160
    energies = table.head(120)[[f"energy_{k}" for k in range(10)]].to_numpy()
    right = energies.argmin(1) == table["label"][:120]
    energies = pd.DataFrame(energies).apply(sorted, axis=1, result_type="expand")
    assert summary.loc[("bpc", 7), "probe_auroc2"] == pytest.approx(
        roc_auc_score(right, energies[1] - energies[0])
    )
    for condition, clamp in (("bpc", "prediction"), ("stdpc-ce", "label")):
        layers = pd.read_parquet(built.results / f"runs/{condition}/seed-7/movement.parquet").filter(
            like=clamp
        )
        assert summary.loc[(condition, 7), "movement"] == pytest.approx(layers.mean().max())
    report = json.loads((built.root / H1).read_text(), parse_constant=pytest.fail)
    assert report["per_seed"]["7"] == summary.loc[("bpc", 7), "delta"] - summary.loc[("stdpc-ce", 7), "delta"]
    assert report["confirmatory"] and "demonstration" in report["notice"]


@pytest.mark.parametrize("name", ["checkpoint.safetensors", "history.parquet", "evaluation.parquet"])
def test_artefacts_carry_their_provenance(built, name):
    stamp = embedded(built.results / "runs/bpc/seed-6" / name)
    assert stamp["format"] == 2 and stamp["threads"] == 1 and stamp["facts"]["solver"] == "fast"
    assert stamp["settings"]["dynamics"]["alpha_gen"] == 1e-5 and stamp["device"].startswith("cpu")
    assert len(stamp["code"]) == len(stamp["inputs"]["data"]) == 64 and "torch" in stamp["versions"]


def test_a_copy_without_snakemakes_records_has_nothing_to_do(project):
    assert "Nothing to be done" in project.snakemake()


def test_a_second_build_on_one_core_is_the_same_and_builds_only_what_it_needs(built, project):
    project.forget_results()
    project.snakemake(H1, "--cores", "1")
    assert project.contents() == built.contents()
    assert (project.root / H1).read_bytes() == (built.root / H1).read_bytes()
    assert [path.name for path in project.reports.glob("*.*")] == ["h1.json"]
    assert not (project.results / "temperature.parquet").exists()
    assert "not built, so not checked" in project.pcprobe("audit")


def test_the_selected_reports_are_never_another_studys(project):
    (project.root / "config/studies/other.yaml").write_text("extends: tiny\n")
    (project.root / "results/other").symlink_to("tiny")
    project.snakemake(H1, "--config", "study=other")
    assert json.loads((project.root / H1).read_text())["study"] == "other"
    assert not (project.root / "reports/h2.json").exists()
    project.snakemake(H1)
    assert json.loads((project.root / H1).read_text())["study"] == "tiny"


def test_a_foreign_run_cannot_be_forced_into_a_test(project):
    run = project.results / "runs/bpc"
    (run / "seed-7/readouts.parquet").write_bytes((run / "seed-8/readouts.parquet").read_bytes())
    output = project.snakemake("results/tiny/summary.parquet", "--allowed-rules", "summarise", fails=True)
    assert "seed-7/readouts.parquet: edited, truncated or swapped" in output


def test_a_bad_config_stops_snakemake_with_the_key(project):
    assert "sedes: unknown key" in project.snakemake("--config", "sedes=[1]", fails=True)


def test_the_commands_give_the_workflows_results(built, tmp_path):
    run, common = built.results / "runs/bpc/seed-6", ("--study", "tiny", "--condition", "bpc")
    built.pcprobe("train", *common, "--seed", 6, "--out", tmp_path)
    checkpoint = tmp_path / "checkpoint.safetensors"
    assert embedded(checkpoint)["facts"] == embedded(run / "checkpoint.safetensors")["facts"]
    built.pcprobe("evaluate", checkpoint, *common, "--images", 160, "--out", tmp_path / "table.parquet")
    assert pd.read_parquet(tmp_path / "table.parquet").equals(pd.read_parquet(run / "evaluation.parquet"))
    wrong = ("--study", "tiny", "--condition", "stdpc-ce", "--out", tmp_path / "x.parquet")
    assert "not trained as stdpc-ce" in built.pcprobe("evaluate", checkpoint, *wrong, fails=True)
    first = checkpoint.read_bytes()
    built.pcprobe("train", *common, "--seed", 7, "--steps", 1, "--out", tmp_path)
    assert [path.read_bytes() for path in tmp_path.glob("superseded/*/checkpoint.safetensors")] == [first]


def test_the_audit_imports_no_torch(built):
    script = "import sys, pcprobe.cli as c; c.app(['audit'], standalone_mode=False); print(list(sys.modules))"
    output = built.call("python", "-c", script, stderr=subprocess.DEVNULL)
    assert "passed" in output and "'pandas'" in output and "'torch'" not in output
