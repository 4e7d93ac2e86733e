"""The published replication's headline numbers, from its per-image tables without pcprobe's code."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import ttest_1samp
from sklearn.metrics import roc_auc_score

ROOT = Path(__file__).parents[2]
BUNDLE = ROOT / "reports/published/cifar10"
CONDITIONS, SEEDS = ("stdpc-ce", "stdpc-mse", "bpc"), range(6, 16)


def logits(run):
    return run.filter(regex=r"^logit_\d$").to_numpy(float)


def headlines(images, baseline):
    """Each claim's values by seed; the share is a single value."""
    runs = {
        name: [
            pd.read_parquet(BUNDLE / f"runs/{name}/seed-{seed}/readouts.parquet")[:images] for seed in SEEDS
        ]
        for name in CONDITIONS
    }

    def delta(run, temperature=1):
        p = np.sort(softmax(logits(run) / temperature, axis=1))
        confidence = p[:, -1] - p[:, -2] * (baseline == "probability_margin")
        return roc_auc_score(run.probe_correct, run.probe_margin) - roc_auc_score(
            run.softmax_correct, confidence
        )

    ce, mse, bpc = (np.array([delta(run) for run in runs[name]]) for name in CONDITIONS)
    norms = {
        name: np.array([np.linalg.norm(logits(run), axis=1).mean() for run in runs[name]]) for name in runs
    }
    rescaled = list(map(delta, runs["stdpc-ce"], norms["stdpc-ce"] / norms["stdpc-mse"].mean()))
    share = 1 - np.mean(rescaled) / ce.mean()
    return {"H1": bpc - ce, "H1 supplement": bpc, "H2": ce, "H4": mse - ce, "temperature share": share}


@pytest.mark.parametrize("baseline", ["max_probability", "probability_margin"])
@pytest.mark.parametrize(("name", "images"), [("registered", 1280), ("all", 10_000)])
def test_the_robustness_table_agrees_with_sklearn(name, images, baseline):
    table = pd.read_parquet(BUNDLE / "tables/robustness.parquet").query(
        "images == @name and baseline == @baseline and probe == 'settled' and predictions == 'own'"
    )
    expected = {claim: np.mean(values) for claim, values in headlines(images, baseline).items()}
    assert dict(zip(table.claim, table.estimate, strict=True)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("baseline", ["max_probability", "probability_margin"])
def test_the_reports_and_the_readme_have_the_same_numbers(baseline):
    expected, readme = headlines(1280, baseline), (ROOT / "README.md").read_text().replace("−", "-")
    assert f"{expected.pop('temperature share'):.0%}" in readme
    for claim, values in expected.items():
        report = json.loads((BUNDLE / f"{claim[:2].lower()}.json").read_text())
        report = report["supplementary"] if "supplement" in claim else report
        report = report["as_written"] if baseline == "probability_margin" else report
        assert report["t"] == pytest.approx(ttest_1samp(values, 0).statistic, abs=1e-3)
        row = next(line for line in readme.splitlines() if line.startswith(f"| {claim}:"))
        assert f"{values.mean():+.3f}" in row
