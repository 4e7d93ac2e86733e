"""Runs that lack some columns, or have other numbers of rows and layers."""

import numpy as np
import pandas as pd
import pytest
from analysis.tables import LABEL, Runs, analysis, evaluation, node

from pcprobe.analysis.hypotheses import decide
from pcprobe.analysis.readouts import read_out
from pcprobe.analysis.settings import Analysis

KINDS = {
    "deep": {"layers": 3},
    "shallow": {"layers": 1},
    "outside": {"layers": 0, "kinds": ("logit", "energy")},
    "backprop": {"layers": 0, "kinds": ("logit",)},
}
DELTA = {"measure": "delta", "condition": "deep", "direction": "less"}
MOVES = {"measure": "movement", "condition": "deep", "direction": "greater", "ratio_threshold": 0.5}
PLAN = analysis(
    DELTA | {"reference": "outside"},
    DELTA | {"reference": "backprop"},
    DELTA | {"reference": "backprop", "measure": "softmax_auroc2"},
    MOVES | {"reference": "shallow"},
    MOVES | {"reference": "outside"},
)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    conditions = {
        name: [evaluation([n, seed], **options) for seed in range(3)]
        for n, (name, options) in enumerate(KINDS.items())
    }
    return Runs(tmp_path_factory.mktemp("runs"), conditions)


def test_what_a_condition_lacks_is_null_in_the_tables(runs, tmp_path):
    runs.summary().to_parquet(tmp_path / "summary.parquet")
    tables = node("tabulate", {"summary": tmp_path / "summary.parquet"}, conditions=list(KINDS), **LABEL)
    assert tables["table1"]["softmax_auroc2"].notna().all()
    assert tables["table1"]["delta"].notna().tolist() == [True, True, True, False]
    assert tables["movement"]["movement"].notna().tolist() == [True, True, False, False]
    assert tables["movement"]["movement_label_3"].notna().tolist() == [True, False, False, False]
    assert tables["energy_split"]["ratio"].isna().all()


def test_a_hypothesis_says_what_is_lacking(runs):
    reports = decide(runs.summary(), Analysis(**PLAN))
    assert [name for name, report in reports.items() if report["verdict"] == "undefined"] == ["h2", "h5"]
    assert "no probe" in reports["h2"]["reason"] and "not measured" in reports["h5"]["reason"]
    terms = [reports["h5"][key] for key in ("measure", "condition", "reference", "ratio")]
    assert terms == ["movement", "deep", "outside", True]


def test_robustness_leaves_out_what_is_lacking_but_keeps_the_plans_row(runs):
    table = runs.robustness(PLAN, temperature=["backprop", "deep"])
    counts = {"H1": 7 * 3 * 2, "H2": 1, "H3": 7 * 3, "H4": 3, "H5": 1, "temperature share": 1}
    assert table.groupby("claim").size().to_dict() == counts
    lacking = table[table["estimate"].isna()]
    assert lacking["claim"].tolist() == ["H2", "H5", "temperature share"] and lacking["reason"].notna().all()


@pytest.mark.parametrize(("stored", "used"), [(40, 40), (180, 100)])
def test_movement_uses_the_registered_images_that_it_has(tmp_path, stored, used):
    tables = [evaluation(seed) for seed in range(3)]
    runs = Runs(tmp_path, {"deep": tables}, movement_images=stored)
    expected = [table.filter(like="movement_label")[:used].mean().max() for table in tables]
    summary = runs.summary()
    assert summary["movement"].tolist() == pytest.approx(expected)
    assert set(summary["movement_images"]) == {used}
    row = runs.robustness(analysis(DELTA | {"measure": "movement"})).iloc[0]
    assert (row["estimate"], row["image_count"]) == (pytest.approx(np.mean(expected)), used)
    assert row["low"] < row["estimate"] < row["high"]


def test_longer_runs_give_what_runs_of_the_studys_length_give(tmp_path):
    tables = [evaluation(seed) for seed in range(3)]
    longer = Runs(tmp_path / "long", {"deep": [tables[0][:200], *tables[1:]]})
    exact = Runs(tmp_path / "exact", {"deep": [table[:150] for table in tables]})
    plan = analysis(DELTA, robustness_readouts=["fitted_temperature"])
    pd.testing.assert_frame_equal(longer.robustness(plan, evaluated_images=150), exact.robustness(plan))


def test_columns_count_by_their_numbers_and_not_their_places():
    table = evaluation(0)
    pd.testing.assert_frame_equal(read_out(table.iloc[:, ::-1]), read_out(table), check_like=True)
