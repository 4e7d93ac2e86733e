"""The tests' error rates and their power, against pingouin and by simulation."""

import json

import numpy as np
import pandas as pd
import pingouin
import pytest
from analysis.tables import analysis, evaluation
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from pcprobe.analysis.hypotheses import apply_rule
from pcprobe.analysis.power import Truth, power, seeds_needed
from pcprobe.analysis.readouts import read_out
from pcprobe.analysis.settings import Analysis
from pcprobe.analysis.statistics import equivalence_test, holm, mean_test
from pcprobe.cli import app

TRIALS = 400
EQUIVALENT = {"direction": "equivalent", "margin": 1}


def plan(*claims, **keys):
    return Analysis(**analysis(*({"measure": "delta", "condition": "pc"} | each for each in claims), **keys))


def share_passing(chosen, mean, seeds, trials=TRIALS):
    samples = np.random.default_rng(0).normal(mean, size=(trials, seeds))
    return np.mean(
        [apply_rule(pd.Series(each), chosen.hypotheses["h1"], chosen)["holds"] for each in samples]
    )


def chance(p):
    """What `TRIALS` trials give, within three standard errors."""
    return pytest.approx(p, abs=3 * np.sqrt(p * (1 - p) / TRIALS))


@pytest.mark.parametrize("shift", [-0.3, 0.1, 0.9])
def test_the_new_tests_agree_with_pingouin(shift):
    values = np.random.default_rng(1).normal(shift, 0.5, size=9)
    expected = pingouin.tost(values, np.full(9, 0.2), bound=0.6, paired=True)["pval"].item()
    assert equivalence_test(values, 0.6, normality=0, null=0.2)["p"] == pytest.approx(expected)
    found = mean_test(values, "two-sided", null=0.2)
    assert found["t_test"]["p"] == pytest.approx(pingouin.ttest(values, 0.2)["p_val"].item())
    assert found["wilcoxon"]["p"] == pytest.approx(pingouin.wilcoxon(values - 0.2)["p_val"].item())
    assert found["wilcoxon"]["w_plus"] == stats.wilcoxon(values - 0.2, alternative="greater").statistic


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_agrees_with_pingouin_and_counts_an_undefined_test(p):
    assert holm([*p, None]) == pytest.approx(pingouin.multicomp([*p, 1.0], method="holm")[1])


def test_holm_holds_the_chance_of_any_false_confirmation():
    samples = np.random.default_rng(0).normal(size=(4000, 5, 8))
    families = stats.ttest_1samp(samples, 0, axis=2, alternative="greater").pvalue
    assert np.mean(families.min(axis=1) < 0.05) > 0.2
    assert np.mean([min(holm(p)) < 0.05 for p in families]) == pytest.approx(0.05, abs=0.01)


def test_equivalence_holds_its_error_rate_at_the_margin():
    assert share_passing(plan(EQUIVALENT), mean=1, seeds=10) == chance(0.05)


@pytest.mark.parametrize(("direction", "mean"), [("greater", 0.9), ("less", -0.5), ("two-sided", 0.7)])
def test_seeds_agree_with_pingouin(direction, mean):
    chosen = plan({"direction": direction, "null_value": 2}, {"direction": "less"}, correction="holm")
    exact = pingouin.power_ttest(d=mean, power=0.8, alpha=0.025, contrast="one-sample", alternative=direction)
    assert seeds_needed(chosen.claims[0], chosen, Truth(2 + 3 * mean, 3), 0.8) == np.ceil(exact)


def test_the_advised_seeds_have_their_power_under_the_whole_rule():
    chosen = plan(EQUIVALENT)
    seeds = seeds_needed(chosen.claims[0], chosen, Truth(0.2, 1), 0.8)
    assert share_passing(chosen, 0.2, seeds) == chance(power(chosen.claims[0], chosen, Truth(0.2, 1), seeds))


def test_power_allows_for_wilcoxon_being_out_of_reach():
    chosen = plan({"direction": "greater"}, normality=0.3)
    assert share_passing(chosen, 9, seeds=4) == chance(power(chosen.claims[0], chosen, Truth(9, 1), 4))
    assert seeds_needed(chosen.claims[0], chosen, Truth(9, 1), 0.8) == 5


def advised(*arguments):
    result = CliRunner().invoke(app, ["power", "--study", "cifar10", "--json", *arguments])
    return json.loads(result.stdout)["hypotheses"] if result.exit_code == 0 else str(result.exception)


def test_the_command_takes_stated_numbers():
    found = advised("--sd", "h2=0.02", "--sd", "0.01", "--mean", "h1=0.01", "--mean", "h2=0.01")
    assert found["h1"]["seeds"] == 8 and found["h2"]["sd"] == 0.02 and found["h2"]["seeds"] is None
    assert "no test" in found["h3"]["reason"] and "--mean h4=" in found["h4"]["reason"]
    assert "there is no h9" in advised("--sd", "h9=1") and "expected a number" in advised("--sd", "nan")


def test_a_pilot_is_scored_for_readouts_that_it_never_had(tmp_path):
    areas = []
    for seed in range(3):
        (folder := tmp_path / f"runs/bpc/seed-{seed}").mkdir(parents=True)
        (table := read_out(evaluation(seed))).to_parquet(folder / "readouts.parquet")
        areas.append(roc_auc_score(table["softmax_correct"], table.filter(regex="^logit").max(axis=1)))
    summary = pd.DataFrame({"condition": "bpc", "seed": range(3), "images": 240})
    summary.to_parquet(tmp_path / "summary.parquet")
    h2 = "{measure: auroc2, readout: max_logit, condition: bpc, direction: greater, null_value: 0.5}"
    found = advised("--pilot", str(tmp_path), "--config", f"analysis={{hypotheses: {{h2: {h2}}}}}")
    assert [found["h2"]["mean"], found["h2"]["sd"]] == pytest.approx([np.mean(areas), np.std(areas, ddof=1)])
    assert found["h2"]["cautious_sd"] > found["h2"]["sd"] and "has no delta" in found["h1"]["reason"]
