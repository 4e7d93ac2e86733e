"""The six conditions' short form through the real commands: build, audit, rerun, export and import."""

import json

import numpy as np
import pandas as pd
import pytest

from pcprobe.confidence.metrics import auroc2

STUDY = """\
extends: six-conditions-quick
data: {train_images: 150}
evaluation: {images: 64}
"""
PART = """\
extends: six
predictions: [P2, P4]
conditions: {c4: null, c5: null, c6: null}
"""


def test_from_nothing_to_a_bundle_and_back(project):
    (project.root / "config/studies/six.yaml").write_text(STUDY)
    (project.root / "config/config.yaml").write_text("study: six\n")
    results, reports = project.root / "results/six", project.root / "reports/six"
    project.pcprobe("register")
    project.snakemake()

    summary = pd.read_parquet(results / "summary.parquet").set_index(["experiment", "sigma", "seed"])
    levels = {"C1": [0], "C3": [0], "C5": [0, 1e-3, 1e-2, 1e-1, 1], "C6": [0, 1e-2]}
    assert sorted(summary.index) == [(c, s, n) for c in levels for s in levels[c] for n in (42, 43, 44)]
    for key, name, runner_up in ((("C1", 0, 43), "c1", 0), (("C6", 1e-2, 43), "c6 sigma 0.01", 1)):
        rows = pd.read_parquet(results / f"runs/{name[:2]}/seed-43/evaluation.parquet").query(
            "reading == @name"
        )
        energies, odds = (
            rows.filter(regex=r"^energy_").to_numpy(),
            np.exp(rows.filter(like="logit_").to_numpy(float)),
        )
        right = [scores.argmax(1) == rows["label"] for scores in (-energies, odds)]
        energies, odds = np.sort(energies).T, np.sort(odds).T
        softmax = (odds[9] - runner_up * odds[8]) / odds.sum(0)
        expected = auroc2(right[0], energies[1] - energies[0]) - auroc2(right[1], softmax)
        assert summary.loc[key, "delta"] == pytest.approx(expected)
    # C3's encoder is C4's at the same epoch, so training the decoder left it alone.
    readings = pd.read_parquet(reports / "tables/readings.parquet").set_index(["reading", "seed"])
    assert readings.loc["c3", "softmax_auroc2"].equals(readings.loc["c4 epoch 2", "softmax_auroc2"])
    absent = pd.read_parquet(reports / "tables/comparison.parquet").query("ours.isna()")
    assert absent["label"].str.match("Epoch (5|10|15|20|25) |.* at epoch 10").all()
    control = (
        "evaluate",
        results / "runs/c4/seed-42/checkpoint.safetensors",
        "--study",
        "six",
        "--out",
        "t.parquet",
    )
    assert "dynamics.steps is 0, not 13" in project.pcprobe(*control, "--condition", "c1", fails=True)

    said = project.pcprobe("rerun", "--seed", 43, "--condition", "C5", "--reason", "a <test>")
    assert "Δ of runs/c5/seed-43" in said and "P5" in said
    report = json.loads((reports / "predictions.json").read_text())
    assert report["history"]["reruns"] == [
        {"run": "runs/c5/seed-43", "reason": "a <test>", "weights_changed": False}
    ]
    assert "a &lt;test&gt;" in (reports / "index.html").read_text() and not report["deviations"]

    project.pcprobe("export", "bundle")
    project.pcprobe("audit", "bundle")
    project.edit("reports/six/predictions.json", '"verdict": "supported"', '"verdict": "refuted"')
    assert any("is refuted, and its inputs give supported" in failure for failure in project.failures())
    project.forget_results()
    assert "15 imported" in project.pcprobe("import", "bundle")
    assert not any("runs/" in name for name in project.planned())

    # A study of two predictions needs two conditions, and reaches the same verdicts from the same runs.
    (project.root / "config/studies/part.yaml").write_text(PART)
    assert "6 imported" in project.pcprobe("import", "bundle", "--study", "part")
    project.snakemake("--config", "study=part")
    part = json.loads((project.root / "reports/part/predictions.json").read_text())
    assert part["claims"] == [claim for claim in report["claims"] if claim["topic"] in ("P2", "P4")]
    assert pd.read_parquet(project.root / "reports/part/tables/settling.parquet").empty  # C2 is not run.
