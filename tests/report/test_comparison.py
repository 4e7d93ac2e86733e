import dag
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from report.synthetic import built, table
from scipy import stats

from pcprobe.analysis.comparison import compare, expected_range, printed_range
from pcprobe.report.columns import columns, lines, shown
from pcprobe.report.comparison import comparison_tables, outcome


def judge(results, **figure):
    group = {"title": "Group", "section": "1", "figures": [{"label": "Figure", "of": "a"} | figure]}
    results = {
        key: dict(enumerate(each)) if isinstance(each, list) else each for key, each in results.items()
    }
    return compare(results, {"seeds": 10, "groups": [group]}, judged=True).iloc[0]


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("0.760", (0.7595, 0.7605)),
        ("-0.082", (-0.0825, -0.0815)),
        ("78.5%", (0.7845, 0.7855)),
        ("77.9% to 78.1%", (0.7785, 0.7815)),
        ("1.5e-4", (1.45e-4, 1.55e-4)),
        ("15", (14.5, 15.5)),
    ],
)
def test_a_printed_figure_stands_for_all_that_rounds_to_it(printed, expected):
    assert printed_range(printed) == expected


@given(st.floats(-100, 100), st.sampled_from(["+.3f", ".1%", ".1e", ".0f"]))
def test_a_value_is_in_the_range_of_its_own_printing(value, form):
    low, high = printed_range(format(value, form))
    assert low - 1e-12 <= value <= high + 1e-12


def test_the_rule_by_hand():
    """Mean 2 and SD 1 in three seeds: 2 ± 4.3027 × √(1/3 + 1/10) = 2 ± 2.8324."""
    row = judge({"a": [1, 2, 3]}, value="4.83")
    assert [row["expected_low"], row["expected_high"]] == pytest.approx([-0.8324, 4.8324], abs=1e-4)
    assert [row["low"], row["high"]] == pytest.approx(stats.ttest_1samp([1, 2, 3], 0).confidence_interval())
    verdicts = [judge({"a": [1, 2, 3]}, value=value)["verdict"] for value in ("4.83", "4.84", "5", "-0.84")]
    assert verdicts == ["replicated", "differs", "replicated", "differs"]


def test_a_true_replication_passes_nineteen_times_in_twenty():
    studies = np.random.default_rng(0).normal(size=(1500, 2, 10))
    means, extremes = [], []
    for ours, theirs in studies:
        low, high = expected_range(ours, 10, extreme=False)
        means.append(low <= theirs.mean() <= high)
        low, high = expected_range(ours, 10, extreme=True)
        extremes.append(low <= theirs.min() and theirs.max() <= high)
    assert np.mean(means) == pytest.approx(0.95, abs=0.015)
    assert 0.94 < np.mean(extremes) < 0.98


def test_a_ratio_of_means_has_the_jackknifes_error():
    random = np.random.default_rng(0)
    b = random.normal(10, 1, 40)
    a = 0.3 * b + random.normal(0, 0.2, 40)
    row = judge({"a": list(a), "b": list(b)}, of="b", minus="a", over="b", value="70%")
    left_out = 1 - (a.sum() - a) / (b.sum() - b)
    assert row["ours"] == pytest.approx(1 - a.mean() / b.mean())
    assert row["high"] - row["ours"] == pytest.approx(
        stats.t.ppf(0.975, 39) * 39**0.5 * left_out.std(), rel=0.01
    )


def test_verdicts_limits_and_undefined_values():
    assert judge({"a": "not_confirmed"}, rule="same", value="not confirmed")["verdict"] == "replicated"
    assert judge({"a": "not_confirmed"}, rule="same", value="confirmed")["verdict"] == "differs"
    assert judge({"a": "undefined"}, rule="same", value="confirmed")["verdict"] == "undefined"
    assert judge({"a": 1e-4}, rule="same", value="1e-5")["verdict"] == "differs"
    assert judge({"a": [1, -2, -3]}, rule="negative", value="10 of 10")["ours_text"] == "2 of 3"
    row = judge({"a": [1, None, 3]}, value="2")
    assert row["verdict"] == "undefined" and pd.isna(row["ours"])
    far = [judge({"a": [0.7, 0.8, 0.9]}, value=v, limit=0.015)["beyond_limit"] for v in ("0.815", "0.816")]
    assert far == [False, True]


@pytest.mark.parametrize(
    ("overrides", "judged"),
    [
        ({}, [True]),
        ({"seeds": list(range(6, 30)), "threads": 2}, [True]),
        ({"seeds": [6, 7, 8]}, [False]),
        ({"training": {"epochs": 24}}, [False]),
        ({"study": "demo"}, [False]),
        ({"study": "cifar10-quick"}, [False]),
        ({"conditions": {"bpc": {"probe_steps": 5}}}, []),
    ],
)
def test_only_the_papers_protocol_is_judged(tmp_path, overrides, judged):
    jobs = dag.jobs(tmp_path, {"study": "cifar10"} | overrides)
    assert [job.settings["judged"] for job in jobs if job.node == "compare"] == judged


def test_every_published_figure_finds_ours(tmp_path):
    sizes = {"seeds": [6, 7, 8], "calibration": {"seeds": [1, 2]}}
    overrides = {"study": "cifar10", "evaluation": {"images": 80, "registered_images": 80}} | sizes
    _, folder = built(tmp_path, overrides, skip=("robustness", "draw", "render"))
    rows = table(folder, "comparison")
    assert (rows["ours"].notna() ^ rows["ours_text"].notna()).all()
    assert "not in this study" not in set(rows["ours_text"])
    assert rows["verdict"].isna().all() and not rows["beyond_limit"].any()
    assert outcome(rows) is None
    assert all("Verdict" not in each.header for each in comparison_tables(rows))
    ours = rows.set_index("label")["ours"]
    assert ours["bpc probe AUROC₂"] == pytest.approx(table(folder, "table1")["probe_auroc2"].iloc[-1])
    assert ours["Share removed"] == pytest.approx(table(folder, "table3")["share_removed"][0])


def test_a_judged_figure_is_shown_with_its_range_and_verdict():
    rows = judge({"a": [0.70, 0.71, 0.72]}, value="78.5%", limit=0.015).to_frame().T.infer_objects()
    (table,) = comparison_tables(rows)
    (line,) = lines(columns(table))
    ours, expected = ["71.00%", "68.52%", "73.48%"], ["68.17%", "73.83%"]
    assert [shown(cell) for _, _, cell in line] == [
        "Figure (§1)",
        "78.5%",
        *ours,
        *expected,
        "differs, far off",
    ]
    assert "0 agree with ours and 1 differ" in outcome(rows)
