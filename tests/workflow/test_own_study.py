"""From `pcprobe init` in an empty folder to an audited report, on a user's images."""

import base64
import json

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits


def test_a_new_user_with_three_classes_sorted_in_an_npz(built, tmp_path):
    user = type(built)(tmp_path)
    digits = load_digits()
    chosen = np.concatenate([np.flatnonzero(digits.target == k)[:100] for k in (3, 5, 8)])
    images = digits.images[chosen] / 32 + np.random.default_rng(0).random((300, 8, 8)) / 2
    np.savez(tmp_path / "mine.npz", images=images, labels=digits.target[chosen])
    user.pcprobe("init", "mine")
    assert "already" in user.pcprobe("init", "mine", fails=True)
    for old, new in (
        ("{source: digits}", "{source: npz, test_share: 0.5}"),
        ("data_dir: data", "data_dir: mine.npz"),
        ("epochs: 5", "epochs: 1"),
        ("[1, 2, 3, 4, 5]", "[1, 2, 3]"),
        ("train_steps: 32\n    probe_steps: 100", "train_steps: 3\n    probe_steps: 3\n    reduction: sum"),
    ):
        user.edit("config/studies/mine.yaml", old, new)
    assert "there are 150 test images" in user.pcprobe("run", "--cores", 2, fails=True)
    user.edit("config/studies/mine.yaml", "1200, registered_images: 1000", "150, registered_images: 90")
    standard, summed = user.pcprobe("estimate").splitlines()[1:3]
    assert standard.count("(fast)") == summed.count("(exact)") == 2
    user.pcprobe("register")
    said = user.pcprobe("run", "--cores", 2)
    before, after = said.split("150 training and 150 test images of 3 classes")
    assert "train " not in before and "The report is" in after
    assert any(": train" in log.read_text() for log in tmp_path.glob("results/mine/logs/run-*.log"))
    assert "150 test images" in user.pcprobe("status", "--config", "evaluation={images: 151}", fails=True)
    assert "passed" in user.pcprobe("audit")
    table = pd.read_parquet(tmp_path / "results/mine/runs/bpc/seed-1/evaluation.parquet")
    assert (
        table["label"][:90].value_counts().tolist() == [30] * 3 and table.filter(like="logit_").shape[1] == 3
    )
    assert json.loads((tmp_path / "reports/h1.json").read_text())["confirmatory"]
    traced = table.merge(pd.read_parquet(tmp_path / "results/mine/origins.parquet"), on="image")
    assert (digits.target[chosen][traced["index"]] == np.array([3, 5, 8])[traced["label"]]).all()

    # A colleague gets nothing of the images, and needs nothing of them for the page.
    user.pcprobe("export", "bundle")
    sample = (tmp_path / "reports/mine/figures/sample.png").read_bytes()
    assert not any(any((tmp_path / "bundle").rglob(name)) for name in ("sample.png", "origins.*"))
    assert base64.b64encode(sample) not in (tmp_path / "bundle/index.html").read_bytes()
    colleague = type(built)(tmp_path / "colleague", "mine")
    colleague.root.mkdir()
    colleague.pcprobe("import", tmp_path / "bundle")
    planned = colleague.pcprobe("run", "--dry-run")
    assert ": render_page" in planned and ": data" not in planned and "draw_sample" not in planned

    np.savez(tmp_path / "mine.npz", images=images[::-1], labels=digits.target[chosen])
    assert any("data.sha256" in failure for failure in user.failures())
