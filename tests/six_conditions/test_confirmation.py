"""The checks of six-conditions-confirm, from the per-image tables without pcprobe's code."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.metrics import roc_auc_score

ROOT = Path(__file__).parents[2]
BUNDLE = ROOT / "reports/published/six-conditions-confirm"
PAGE = (ROOT / "docs/six-conditions.md").read_text().replace("−", "-")


def areas(reading):
    """The probe's and softmax's AUROC₂, by seed. C5 and C6 read softmax by its margin."""
    found = []
    for file in sorted(BUNDLE.glob(f"runs/{reading[:2]}/seed-*/readouts.parquet")):
        table = pd.read_parquet(file).query("reading == @reading")
        p = np.sort(special.softmax(table.filter(regex=r"^logit_\d$").to_numpy(float), axis=1))
        softmax = p[:, -1] - (p[:, -2] if reading[:2] in ("c5", "c6") else 0)
        found.append(
            [
                roc_auc_score(table.probe_correct, table.probe_margin),
                roc_auc_score(table.softmax_correct, softmax),
            ]
        )
    return np.transpose(found)


def gap(reading):
    return np.subtract(*areas(reading))


def gain(sigma):
    return areas(f"c5 sigma {sigma}")[0] - areas("c5")[0]


def test_every_check_is_as_the_bundle_and_the_page_give_it():
    ours = [*map(gap, ("c1", "c5", "c6")), *map(gain, (0.001, 0.01, 0.1, 1)), gap("c3")]
    claims = json.loads((BUNDLE / "predictions.json").read_text())["claims"]
    assert list(map(len, ours)) == [6, 7, 6, 7, 7, 7, 7, 17]
    for values, check in zip(ours, [each for claim in claims for each in claim["checks"]], strict=True):
        low, high = stats.ttest_1samp(values, 0).confidence_interval()
        assert [check["mean"], *check["ci95"]] == pytest.approx([values.mean(), low, high], abs=1e-5)
        assert f"| {len(values)} | {values.mean():+.3f} | {low:+.3f} to {high:+.3f} |" in PAGE
