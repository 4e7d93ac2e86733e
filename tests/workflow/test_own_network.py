"""examples/own_network through the real workflow, with a condition that has no logits."""

import shutil
from pathlib import Path

import pandas as pd
from workflow.conftest import Project

EXAMPLE = Path(__file__).parents[2] / "examples/own_network"
STUDY = ("--config", "study=own-network")


def test_the_example_runs_and_its_file_counts_as_code_that_no_bundle_runs(tmp_path):
    user = Project(shutil.copytree(EXAMPLE, tmp_path / "mine"), "own-network")
    user.edit(
        "config/studies/own-network.yaml",
        "registered_images: 1200",
        "registered_images: 300, scored_images: 400",
    )
    user.pcprobe("register", *STUDY)
    user.pcprobe("run", "--cores", 2, *STUDY)
    summary = pd.read_parquet(user.results / "summary.parquet").set_index("condition")
    assert (summary["probe_test_accuracy"] > 0.7).all()
    assert summary["delta"].isna().tolist() == (summary.index == "generative").tolist()
    run = user.results / "runs/bidirectional/seed-1"
    evaluation, readouts = (pd.read_parquet(run / f"{name}.parquet") for name in ("evaluation", "readouts"))
    right = evaluation.filter(regex="^energy_").to_numpy().argmin(1) == evaluation["label"]
    assert summary.loc["bidirectional", "probe_test_accuracy"].iloc[0] == right.mean()
    assert (readouts["probe_margin"].count(), readouts["probe_correct"].count()) == (400, 1200)

    user.pcprobe("export", tmp_path / "bundle", *STUDY)
    (tmp_path / "my_network.py").write_text("open('ran', 'w')")
    assert "passed" in Project(tmp_path).pcprobe("audit", "bundle")
    assert not (tmp_path / "ran").exists()

    user.edit("my_network.py", "nn.Linear(pixels, width), nn.Tanh()", "nn.Linear(pixels, width), nn.ReLU()")
    planned = user.pcprobe("run", "--dry-run", "--cores", 1, *STUDY)
    assert "the code of node train has changed" in planned
