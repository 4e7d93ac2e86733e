"""A study with test sets, a grid and every readout, through the real commands."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

STUDY = """\
title: Shifted
data: {source: digits, size: native, held_out_classes: [8, 9]}
network: {kind: mlp, hidden: [16, 16]}
training: {epochs: 2, batch_size: 32, learning_rate: 1.0e-2}
evaluation: {images: 300, registered_images: 200, readouts: all, rounded: true,
             grid: {steps: [2], epochs: [1]}}
test_sets:
  noisy: {corruption: noise, severity: 5}
  unseen: {source: held-out}
seeds: [1, 2, 3]
conditions:
  bpc: {rule: bidirectional, alpha_gen: 0.01, train_steps: 5, step_size: 0.1}
analysis:
  significance: 0.05
  normality: 0
  correction: holm
  robustness_readouts: [logit_margin]
  order: [h1, h2, h3]
  hypotheses:
    h1: {role: gate, condition: bpc, measure: upper_movement, direction: greater, null_value: 0.04}
    h2: &shifted {role: noise, condition: bpc, measure: auroc2, readout: linearised, against: max_logit,
                  predictions: own, test_set: noisy, direction: greater}
    h3: {<<: *shifted, measure: unfamiliar_auroc, readout: unclamped, test_set: unseen}
"""


def by_class(rows, name):
    return rows.filter(regex=rf"^{name}_\d+$").to_numpy()


def test_hypotheses_on_shifted_images_follow_from_the_evaluations(built, tmp_path):
    user = type(built)(tmp_path, "shift")
    (tmp_path / "config/studies").mkdir(parents=True)
    (tmp_path / "config/studies/shift.yaml").write_text(STUDY)
    (tmp_path / "config/config.yaml").write_text("study: shift\n")
    user.pcprobe("register")
    user.pcprobe("run", "--cores", 2)

    run = user.results / "runs/bpc/seed-2"
    readings = dict(list(pd.read_parquet(run / "evaluation.parquet").groupby("reading", sort=False)))
    assert list(readings) == ["clean", "noisy", "unseen", "steps 2", "epoch 1", "epoch 1, steps 2"]
    clean, noisy = readings["clean"][:200], readings["noisy"][:200]
    assert clean["label"].tolist() == noisy["label"].tolist()
    assert not np.allclose(by_class(readings["epoch 1"], "logit"), by_class(readings["clean"], "logit"))

    energies, logits = by_class(noisy, "linearised_energy"), by_class(noisy, "logit")
    ours = roc_auc_score(energies.argmin(1) == noisy["label"], np.diff(np.sort(energies))[:, 0])
    theirs = roc_auc_score(logits.argmax(1) == noisy["label"], logits.max(1))
    assert user.report("h2")["per_seed"]["2"] == pytest.approx(ours - theirs, abs=1e-3)

    pooled = pd.concat([clean, readings["unseen"][: len(readings["unseen"]) * 2 // 3]])
    ours = roc_auc_score(pooled["label"] >= 0, -by_class(pooled, "unclamped_energy").sum(1))
    theirs = roc_auc_score(pooled["label"] >= 0, by_class(pooled, "logit").max(1))
    assert user.report("h3")["per_seed"]["2"] == pytest.approx(ours - theirs, abs=1e-3)
    table = pd.read_parquet(user.reports / "tables/readings.parquet").set_index(["reading", "seed"])
    assert table.loc[("unseen", 2), "unclamped_unfamiliar_auroc"] == pytest.approx(ours, abs=1e-3)

    last = pd.read_parquet(run / "history.parquet").iloc[-1]
    assert user.report("h1")["per_seed"]["2"] == min(last["relative_movement_1"], last["relative_movement_2"])
    planned = pd.read_parquet(user.reports / "tables/robustness.parquet").query("as_registered")
    for key, column in (("mean", "estimate"), ("p_adjusted", "p_adjusted")):
        assert planned[column].tolist() == pytest.approx(
            [user.report(name)[key] for name in ("h1", "h2", "h3")]
        )
    advice = json.loads(user.pcprobe("power", "--pilot", user.results, "--json"))["hypotheses"]
    assert advice["h3"]["sd"] == pytest.approx(user.report("h3")["sd"])

    # A colleague rebuilds the page from the bundle, without any images.
    user.pcprobe("export", "bundle")
    user.pcprobe("audit", "bundle")
    assert not any((tmp_path / "bundle").rglob("*.safetensors"))
    colleague = type(built)(tmp_path / "colleague", "shift")
    colleague.root.mkdir()
    colleague.pcprobe("import", tmp_path / "bundle")
    planned = colleague.pcprobe("run", "--dry-run")
    assert ": render_page" in planned and "gather_test_sets" not in planned and ": evaluate" not in planned
