"""The plan's settings, and the rules that give each prediction its verdict."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pcprobe.analysis.claims import check
from pcprobe.errors import InputError
from pcprobe.studies.loading import from_config
from pcprobe.studies.six_conditions.power import advice_on_checks
from pcprobe.studies.six_conditions.predictions import predictions, premises

PAPER = from_config({"study": "six-conditions"})


def verdicts(changes, spread=0.001):
    """On the paper's own figures, with `changes` to the probe's AUROC₂, and seeds `spread` apart."""
    printed = {
        each["of"]: each["value"]
        for group in PAPER.paper["groups"]
        for each in group["figures"]
        if "minus" not in each
    }
    random, rows = np.random.default_rng(0), []
    for condition, readings in PAPER.readings.items():
        for reading in (each for each in readings if each["as_run"] and condition != "c4"):
            name = reading["reading"]
            softmax = float(printed.get(f"{name}/softmax_auroc2") or printed[f"{condition}/softmax_auroc2"])
            for seed, offset in enumerate(random.permutation([-spread, 0, spread])):
                probe = changes.get(name, float(printed[f"{name}/probe_auroc2"])) + offset
                rows.append(
                    reading
                    | {"condition": condition, "seed": seed, "probe_auroc2": probe, "delta": probe - softmax}
                )
    return {claim["topic"]: claim["verdict"] for claim in predictions(pd.DataFrame(rows), PAPER.judging)}


@pytest.mark.parametrize(
    ("changes", "refuted"),
    [
        ({}, set()),
        ({"c6": 0.85}, {"P1", "P5"}),
        ({"c1": 0.85}, {"P2"}),
        ({"c5 sigma 0.001": 0.79}, {"P3"}),
        ({"c5 sigma 1": 0.765}, {"P3"}),
        ({"c3": 0.74}, {"P4"}),
        ({"c3": 0.81}, {"P4"}),
        ({"c6 sigma 0.01": 0.70}, {"P5"}),
    ],
)
def test_the_papers_figures_support_it_and_each_prediction_can_be_refuted(changes, refuted):
    assert verdicts(changes) == {
        f"P{n}": "refuted" if f"P{n}" in refuted else "supported" for n in range(1, 6)
    }


def test_scattered_seeds_and_undefined_scores_support_nothing():
    assert set(verdicts({}, spread=0.2).values()) == {"inconclusive"}
    assert verdicts({"c3": np.nan})["P4"] == "not measured"


@pytest.mark.parametrize(
    ("table", "row", "column", "value", "topic"),
    [
        ("readings", "c3 without cross-entropy", "delta", -0.1, "P4 with C1's energy"),
        ("readings", "c4", "softmax_auroc2", 0.7, "Control"),
        ("settling", "trained", "relative_movement_most", 0.1, "A3"),
        ("decomposition", "c1", "top_error_ratio", 0.9, "A5"),
        ("decomposition", "c1", "r_squared", 0.3, "Decomposition"),
        ("decomposition", "c1", "residual_auroc2_matched", 0.6, "Residual"),
    ],
)
def test_each_premise_is_refuted_by_its_own_measure_alone(table, row, column, value, topic):
    holding = {"delta": 0.0, "softmax_auroc2": 0.8, "relative_movement_most": 0.01}
    holding |= {"top_error_ratio": 0.1, "r_squared": 0.9, "residual_auroc2_matched": 0.5}
    names = ("c1", "c3", "c3 without cross-entropy", "c4", "trained", "untrained")
    rows = pd.DataFrame(
        [{"reading": n, "network": n, "seed": seed} | holding for n in names for seed in range(3)]
    )
    tables = {name: rows.copy() for name in ("readings", "settling", "decomposition")}
    tables[table].loc[rows["reading"] == row, column] = value
    found = {claim["topic"]: claim["verdict"] for claim in premises(tables, PAPER.rules.plain())}
    assert found.pop(topic) == "refuted" and list(found.values()) == ["supported"] * 5


def test_only_the_papers_protocol_is_judged_against_it():
    def judged(**changes):
        return from_config({"study": "six-conditions"} | changes).has_papers_protocol

    assert judged() and judged(seeds=[1, 2, 3, 4]) and not judged(conditions={"c5": {"train_noise": 0.1}})


def test_c1_is_the_later_papers_standard_condition():
    ours = PAPER.run_settings("c1", 6).model_copy(update={"kept_epochs": ()})
    assert ours == from_config({"study": "cifar10"}).run_settings("stdpc-ce", 6)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"c6": None}, "must be c1, c3, c4, c5, c6"),
        ({"c1": {"read_epochs": [10, 25]}}, "c1: read_epochs must come before the last"),
        ({"c1": {"read_epochs": [5]}}, "rules.reference_epoch"),
        ({"c4": {"epochs": 30}}, "c4: as the control"),
        ({"c3": {"decoder": None}}, "c3: the probe needs"),
        ({"c3": {"read_noise": [1]}}, "c3: read_noise needs probe_steps"),
        ({"c3": {"train_noise": 1}}, "train_noise needs train_steps"),
        ({"c5": {"probe_noise": 1}}, "c5: give read_noise"),
        ({"c6": {"read_noise": [0.5]}}, "all of c6's"),
        ({"c6": {"train_samples": 51}}, "train_samples is more than train_steps"),
    ],
)
def test_a_plan_that_the_analysis_cannot_use_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        from_config({"study": "six-conditions", "conditions": changes})


def test_the_confirmation_has_only_the_conditions_and_seeds_that_it_needs():
    study = from_config({"study": "six-conditions-confirm"})
    assert Counter(run.condition for run in study.runs()) == {"c1": 6, "c3": 17, "c5": 7, "c6": 6}
    assert study.rules == PAPER.rules and set(PAPER.seeds).isdisjoint(run.seed for run in study.runs())
    for changes, message in (
        ({"predictions": ["P4"]}, "they must be c3"),
        ({"conditions": {"c3": {"more_seeds": [101]}}}, "repeats one of the seeds"),
        ({"predictions": ["P1", "P4", "P5"]}, "the same more_seeds"),
    ):
        with pytest.raises(InputError, match=message):
            from_config({"study": "six-conditions-confirm"} | changes)


def test_the_power_of_a_check_is_how_often_it_is_supported():
    study = from_config({"study": "six-conditions-confirm"})
    advice = advice_on_checks(study, Path(__file__).parents[2] / "reports/published/six-conditions", 0.8)
    random = np.random.default_rng(0)
    for key, claimed in (("p4.1", {"above": -0.02, "below": 0.02}), ("p3.2", {"below": 0.02})):
        found = advice[key]
        samples = random.normal(found["mean"], found["sd"], (600, found["planned_seeds"]))
        verdicts = [check("", pd.Series(each).rename_axis("seed"), **claimed)["verdict"] for each in samples]
        assert verdicts.count("supported") / 600 == pytest.approx(found["planned_power"], abs=0.05)
        assert found["seeds"] == found["planned_seeds"]
