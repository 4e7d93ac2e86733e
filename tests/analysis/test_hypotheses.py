"""The decision rules, directly and through `pcprobe analyse`."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

from pcprobe.analysis.hypotheses import decide
from pcprobe.cli import app
from pcprobe.errors import InputError
from pcprobe.pipeline.review import reviewed
from pcprobe.studies.loading import from_config

PLAN = from_config({"study": "cifar10"}).analysis


def summary(seeds=range(6, 16), **bpc):
    noise = stats.norm.ppf((np.arange(len(seeds)) + 0.5) / len(seeds)) / 100
    frames = []
    for condition, delta, movement in (
        ("stdpc-ce", -0.08, 1e-3),
        ("stdpc-mse", -0.04, 1e-3),
        ("bpc", 0.02, 2e-3),
    ):
        values = {
            "softmax_accuracy": 0.78,
            "probe_accuracy": 0.77,
            "softmax_auroc2": 0.83,
            "movement": movement,
        }
        values |= bpc if condition == "bpc" else {}
        probe = values["softmax_auroc2"] + delta + noise * abs(delta) * 20
        frames.append(pd.DataFrame({"condition": condition, "seed": seeds, **values, "probe_auroc2": probe}))
    table = pd.concat(frames, ignore_index=True)
    return table.assign(delta=table["probe_auroc2"] - table["softmax_auroc2"])


def decided(table, deviations=(), plan=PLAN):
    found = {"study": "test", "notice": None, "deviations": list(deviations)}
    return {name: reviewed(verdict, found) for name, verdict in decide(table, plan).items()}


def verdicts(reports):
    return {name: report["verdict"] for name, report in reports.items()}


def test_the_papers_pattern_in_the_registered_order():
    table = summary()
    reports = decided(table.sample(frac=1, random_state=0))
    assert list(verdicts(reports).items()) == [
        ("h3", "not_confirmed"), ("h2", "confirmed"), ("h1", "confirmed"), ("h4", "exploratory"),
    ]  # fmt: skip
    deltas = table.pivot(index="seed", columns="condition", values="delta")
    expected = stats.ttest_rel(deltas["bpc"], deltas["stdpc-ce"], alternative="greater")
    h1 = reports["h1"]
    assert (h1["t"], h1["p"], h1["test"]) == (
        pytest.approx(expected.statistic),
        pytest.approx(expected.pvalue),
        "t",
    )
    assert {name: gate["passed"] for name, gate in h1["gates"].items()} == {
        "h3": False,
        "h2": True,
        "baseline": True,
    }
    assert h1["supplementary"]["mean"] == pytest.approx(0.02)
    assert h1["confirmatory"] and not reports["h4"]["confirmatory"]
    assert not decided(table, ["a change"])["h1"]["confirmatory"]


def test_no_part_of_an_exploratory_hypothesis_has_a_confirmatory_verdict():
    plan = PLAN.model_dump()
    plan["hypotheses"]["h1"]["exploratory"] = True
    table = summary().assign(delta_as_written=lambda table: table["delta"])
    h1 = decided(table, plan=type(PLAN)(**plan))["h1"]
    parts = [h1, h1["as_written"], h1["supplementary"], h1["supplementary"]["as_written"]]
    assert [part["verdict"] for part in parts] == ["exploratory"] * 4


def test_a_result_has_its_question_and_rule_in_words():
    reports = decided(summary())
    assert reports["h2"]["question"].startswith("In stdpc-ce, is the probe worse than softmax")
    assert "below zero, gives p < 0.05" in reports["h2"]["rule"] and "above 10" in reports["h3"]["rule"]
    assert (reports["h3"]["holds"], reports["h4"]["holds"]) == (False, True)


def test_directions_are_one_sided():
    reports = decided(summary().assign(delta=lambda table: -table["delta"]))
    assert reports["h1"]["verdict"] == reports["h2"]["verdict"] == "not_confirmed"
    assert reports["h1"]["p"] > 0.99 and reports["h1"]["gates"]["h2"]["consequence"]


@pytest.mark.parametrize(("lowest", "verdict"), [(0.0101, "confirmed"), (0.01, "not_confirmed")])
def test_h3_must_hold_in_every_seed(lowest, verdict):
    assert decided(summary(movement=[lowest] + [0.5] * 9))["h3"]["verdict"] == verdict


@pytest.mark.parametrize(
    ("changes", "passed", "flagged"),
    [
        ({"probe_accuracy": 0.83}, True, []),
        ({"probe_accuracy": 0.831}, False, []),
        ({"softmax_auroc2": 0.779}, False, []),
        ({"softmax_accuracy": 0.89}, True, ["bpc"]),
    ],
)
def test_the_baseline_gate_never_changes_the_verdict(changes, passed, flagged):
    h1 = decided(summary(**changes))["h1"]
    gate = h1["gates"]["baseline"]
    assert (h1["verdict"], gate["passed"], gate["flagged_conditions"]) == ("confirmed", passed, flagged)
    assert (gate["probe_minus_reference_softmax"] is None) == passed


def test_an_undefined_auroc2_is_never_averaged_away():
    table = summary()
    table.loc[22, ["delta", "softmax_auroc2"]] = np.nan
    reports = decided(table)
    assert reports["h1"]["verdict"] == "undefined" and reports["h2"]["verdict"] == "confirmed"
    assert "seeds [8]" in reports["h1"]["reason"] and reports["h1"]["mean"] is None
    assert json.loads(json.dumps(reports, allow_nan=False))["h1"]["per_seed"]["8"] is None


@pytest.fixture
def analyse(tmp_path):
    def run(table, **options):
        table.to_csv(tmp_path / "table.csv", index=False, **options)
        arguments = ["analyse", str(tmp_path / "table.csv"), "--out", str(tmp_path)]
        CliRunner().invoke(app, arguments, catch_exceptions=False)
        return {name: json.loads((tmp_path / f"{name}.json").read_text()) for name in PLAN.order}

    return run


def test_analyse_reads_a_spreadsheets_file_without_delta(analyse):
    table = summary(range(3))
    typed = table.drop(columns="delta").rename(columns=str.upper)
    reports = analyse(
        typed.assign(CONDITION=typed["CONDITION"].str.upper()), sep=";", decimal=",", encoding="utf-8-sig"
    )
    assert reports["h1"]["p"] == decided(table)["h1"]["p"] and reports["h1"]["n"] == 3
    assert not reports["h1"]["confirmatory"] and "dropped" in reports["h1"]["deviations"][0]


def test_analyse_reads_the_columns_that_a_hypothesis_names(tmp_path):
    summary().assign(entropy_aurc=np.linspace(0.1, 0.2, 30)).to_csv(tmp_path / "table.csv", index=False)
    h2 = "analysis={hypotheses: {h2: {measure: aurc, readout: entropy, null_value: 0.2}}}"
    arguments = ["analyse", str(tmp_path / "table.csv"), "--out", str(tmp_path), "--config", h2]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    h2 = json.loads((tmp_path / "h2.json").read_text())
    assert (h2["verdict"], h2["mean"]) == ("confirmed", pytest.approx(0.1 + 4.5 * 0.1 / 29))


def test_analyse_takes_a_null_for_an_undefined_auroc2(tmp_path):
    table = summary()
    table.loc[22, ["delta", "softmax_auroc2"]] = np.nan
    table.to_parquet(tmp_path / "table.parquet")
    result = CliRunner().invoke(app, ["analyse", str(tmp_path / "table.parquet"), "--out", str(tmp_path)])
    assert result.exit_code == 0 and json.loads((tmp_path / "h1.json").read_text())["verdict"] == "undefined"


@pytest.mark.parametrize("column", ["delta", "probe_auroc2"])
def test_analyse_refuses_a_null_that_contradicts_its_row(tmp_path, column):
    table = summary()
    table.loc[22, column] = np.nan
    table.to_parquet(tmp_path / "table.parquet")
    result = CliRunner().invoke(app, ["analyse", str(tmp_path / "table.parquet"), "--out", str(tmp_path)])
    assert "bpc, seed 8: delta is not" in str(result.exception)


def test_analyse_replaces_its_own_reports_and_no_other_file(analyse, tmp_path):
    assert [analyse(summary(range(n)))["h1"]["n"] for n in (3, 4)] == [3, 4]
    (tmp_path / "h2.json").write_text("[1]")
    with pytest.raises(InputError, match="is not replaced"):
        analyse(summary())
    assert (tmp_path / "h2.json").read_text() == "[1]"


def test_analyse_accepts_rounded_values_and_a_missing_condition(analyse):
    reports = analyse(summary().query("condition != 'stdpc-mse'").round(3))
    assert (reports["h1"]["verdict"], reports["h4"]["verdict"]) == ("confirmed", "undefined")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda table: table.drop(index=22), "seed 8 is in stdpc-ce but not in bpc"),
        (lambda table: pd.concat([table, table.tail(1)]), "bpc, seed 15: it has more than one row"),
        (lambda table: table.assign(delta=-table["delta"]), "delta is not"),
        (lambda table: table.assign(probe_accuracy=77), "probe_accuracy must be between"),
        (lambda table: table.replace({"bpc": "bcp"}), "'bcp' is not one of"),
        (lambda table: table.drop(columns="movement"), "movement"),
        (lambda table: table.query("seed < 8"), "at least 3"),
    ],
)
def test_analyse_names_the_cause_and_writes_nothing(analyse, tmp_path, damage, message):
    with pytest.raises(InputError, match=message):
        analyse(damage(summary()))
    assert not list(tmp_path.glob("h*.json"))
