"""Hypotheses about any readouts and metrics, from evaluations to verdicts."""

import numpy as np
import pandas as pd
import pytest
from analysis.tables import CLASSES, Runs, analysis, evaluation
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import special, stats
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score, roc_curve

from pcprobe.analysis.combination import combined
from pcprobe.analysis.hypotheses import decide
from pcprobe.analysis.readouts import answers, read_out
from pcprobe.analysis.settings import Analysis
from pcprobe.confidence.readouts.base import Outputs, Seeds, condition_outputs
from pcprobe.confidence.readouts.best import strongest

SEEDS = range(4)
PC = [evaluation([0, seed]) for seed in SEEDS]
BP = [evaluation([1, seed], kinds=("logit",), layers=0) for seed in SEEDS]
PAIR = {"measure": "auroc2", "readout": "probe", "against": "log_sum_exp", "predictions": "own"}
IN_PC = {"condition": "pc", "direction": "greater"}
ADDS = IN_PC | {"measure": "auroc2", "readout": "lowest_energy", "adds_to": "max_probability"}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return Runs(tmp_path_factory.mktemp("runs"), {"pc": PC, "bp": BP})


def decided(runs, plan):
    chosen = Analysis(**plan)
    summary = runs.summary(scores=[score._asdict() for score in chosen.scores])
    return decide(summary, chosen)


def textbook(tables, seed, readout, same=False):
    """(correct, confidence), then labels and any probabilities, on the registered images."""
    logits = [table.filter(regex="^logit").to_numpy(float)[:100] for table in tables]
    own, labels, rows = logits[seed], tables[seed]["label"].to_numpy()[:100], np.arange(100)
    energies = tables[seed].filter(regex="^energy").to_numpy(float)[:100]
    p = special.softmax(logits, axis=2).mean(0) if readout == "ensemble" else special.softmax(own, axis=1)
    evidence = -energies if readout in ("probe", "lowest_energy") else p
    chosen = own.argmax(1) if same else evidence.argmax(1)
    confidence = evidence[rows, chosen]
    if readout == "probe":
        confidence = confidence - [np.delete(each, k).max() for each, k in zip(evidence, chosen, strict=True)]
    if readout == "log_sum_exp":
        confidence = special.logsumexp(own, axis=1)
    return chosen == labels, confidence, labels, p


def auroc(*arguments, **options):
    return roc_auc_score(*textbook(*arguments, **options)[:2])


def fpr(seed):
    false, true, _ = roc_curve(*textbook(PC, seed, "probe")[:2], drop_intermediate=False)
    return false[true >= 0.9].min()


def risks(seed):
    correct, confidence, *_ = textbook(PC, seed, "probe")
    return np.cumsum(~correct[np.argsort(-confidence)]) / np.arange(1, 101)


CASES = [
    (PAIR, lambda s: auroc(PC, s, "probe") - auroc(PC, s, "log_sum_exp")),
    (
        PAIR | {"readout": "lowest_energy", "against": "ensemble", "predictions": "softmax"},
        lambda s: auroc(PC, s, "lowest_energy", same=True) - auroc(PC, s, "ensemble", same=True),
    ),
    (PAIR | {"against_condition": "bp"}, lambda s: auroc(PC, s, "probe") - auroc(BP, s, "log_sum_exp")),
    (
        PAIR | {"readout": "ensemble", "reference": "bp"},
        lambda s: np.subtract(*(auroc(t, s, "ensemble") - auroc(t, s, "log_sum_exp") for t in (PC, BP))),
    ),
    ({"measure": "accuracy", "readout": "probe"}, lambda s: textbook(PC, s, "probe")[0].mean()),
    ({"measure": "fpr_at_tpr", "at": 0.9, "readout": "probe"}, fpr),
    ({"measure": "risk_at_coverage", "at": 0.7, "readout": "probe"}, lambda s: risks(s)[69]),
    (
        {"measure": "coverage_at_risk", "at": 0.25, "readout": "probe"},
        lambda s: (np.flatnonzero(risks(s) <= 0.25).max() + 1) / 100,
    ),
    (
        PAIR | {"measure": "nll", "readout": "ensemble", "against": "max_probability"},
        lambda s: log_loss(*textbook(PC, s, "ensemble")[2:]) - log_loss(*textbook(PC, s, "softmax")[2:]),
    ),
    (
        {"measure": "brier", "readout": "max_probability"},
        lambda s: brier_score_loss(*textbook(PC, s, "softmax")[:2]),
    ),
]


def test_each_kind_of_contrast_agrees_with_the_textbook_and_with_robustness(runs):
    plan = analysis(*(IN_PC | keys for keys, _ in CASES), robustness_readouts=["probe"])
    reports, table = decided(runs, plan), runs.robustness(plan)
    planned = table[table["as_registered"]].to_dict("records")
    for report, row, (keys, expected) in zip(reports.values(), planned, CASES, strict=True):
        assert list(report["per_seed"].values()) == pytest.approx([expected(seed) for seed in SEEDS]), keys
        assert [row["estimate"], row["p"]] == pytest.approx([report["mean"], report["p"]]), keys
        assert np.isnan(row["low"]) == (keys["measure"] not in ("auroc2", "accuracy"))


def test_robustness_varies_the_readouts_that_a_hypothesis_names(runs):
    tie = IN_PC | PAIR | {"direction": "equivalent", "margin": 0.5, "predictions": "softmax"}
    plan = analysis(tie, robustness_readouts=["max_probability", "lowest_energy"])
    table = runs.robustness(plan).set_index("changes")
    assert len(table) == 2 * 3 * 2 * 2 and set(table["interval"]) == {"supports"}
    expected = [auroc(PC, s, "lowest_energy") - auroc(PC, s, "softmax") for s in SEEDS]
    row = table.loc["largest probability, lowest energy, own predictions"]
    assert row["estimate"] == pytest.approx(np.mean(expected))


def test_holm_decides_verdicts_gates_and_robustness(runs):
    values = [auroc(PC, seed, "probe") for seed in SEEDS]
    barely = np.mean(values) - stats.t.isf(0.03, 3) * stats.sem(values)
    first = IN_PC | {"measure": "probe_auroc2", "null_value": float(barely)}
    second = first | {"direction": "less", "gates": {"h1": "So what."}}
    plan = analysis(first, second, first | {"exploratory": True}, normality=0)
    assert decided(runs, plan)["h1"]["verdict"] == "confirmed"
    reports = decided(runs, plan | {"correction": "holm"})
    assert [report["p_adjusted"] for report in reports.values()] == pytest.approx([0.06, 0.97, 0.03])
    assert reports["h1"]["verdict"] == "not_confirmed" and not reports["h2"]["gates"]["h1"]["passed"]
    assert "Holm's correction for the plan's 2 tests" in reports["h1"]["rule"]
    rows = runs.robustness(plan | {"correction": "holm"}).query("as_registered")
    assert rows["outcome"].tolist() == ["fails", "fails", "holds"]


@pytest.mark.parametrize(("knowledge", "verdict"), [(1.5, "confirmed"), (0, "not_confirmed")])
def test_a_readout_that_knows_the_answer_adds_and_noise_does_not(tmp_path, knowledge, verdict):
    tables = [evaluation(seed, images=600, kinds=("logit",)) for seed in range(6)]
    for seed, table in enumerate(tables):
        correct = table.filter(regex="^logit").to_numpy().argmax(1) == table["label"]
        energy = np.random.default_rng([7, seed]).normal(size=600) - knowledge * correct
        table[[f"energy_{k}" for k in range(CLASSES)]] = np.column_stack([energy] * CLASSES)
    runs, plan = (
        Runs(tmp_path, {"pc": tables}, images=600),
        analysis(ADDS, robustness_readouts=["lowest_energy"]),
    )
    report = decided(runs, plan)["h1"]
    assert report["verdict"] == verdict
    assert report["mean"] > 0.1 if knowledge else -0.01 < report["mean"] < 0.002
    assert runs.robustness(plan)["estimate"].tolist() == pytest.approx([report["mean"]])


def test_no_image_helps_to_fit_its_own_combination():
    first, second = np.random.default_rng(0).normal(size=(2, 60))
    correct = first + second > 0
    flipped = correct ^ (np.arange(60) == 17)
    same = combined(correct, first, second) == combined(flipped, first, second)
    assert same[17] and same.sum() == 60 / 5


def test_the_best_baseline_is_chosen_on_the_images_that_are_not_scored():
    """The logits' size gives the answer away on the other images, and misleads on the registered ones."""
    table = evaluation(0, images=400, kinds=("logit",))
    logits = table.filter(regex="^logit")
    correct = logits.to_numpy().argmax(1) == table["label"]
    table[logits.columns] = logits.add(20.0 * (correct ^ (table["image"] < 100)), axis=0)
    outputs = Outputs(read_out(table), registered=100)
    assert strongest(outputs, "other") == "max_logit"
    right, confidence = answers(outputs, "best_baseline")
    assert roc_auc_score(right[:100], confidence[:100]) == 0
    flawless = table.assign(label=logits.to_numpy().argmax(1))
    seeds = condition_outputs([read_out(each) for each in (PC[0], flawless, table)], registered=100)
    assert strongest(Outputs(seeds[0].table, registered=100), "other") != "max_logit"
    assert [strongest(each, "other") for each in seeds] == ["max_logit"] * 3


@given(
    st.lists(st.tuples(st.integers(0, 2), st.lists(st.integers(0, 2), min_size=6, max_size=6)), min_size=1)
)
def test_an_ensemble_finds_the_labels_unless_classes_tie_in_every_run(images):
    labels, logits = np.array([each[0] for each in images]), np.array([each[1] for each in images], float)
    members = np.hsplit(logits, 2)
    tables = [read_out(pd.DataFrame(each).add_prefix("logit_").assign(label=labels)) for each in members]
    found, rows = Seeds(tables).labels, np.arange(len(labels))
    for each in members:
        assert (each[rows, found] == each[rows, labels]).all()
        assert ((each.argmax(1) == found) == (each.argmax(1) == labels)).all()


@pytest.mark.parametrize(
    ("keys", "question"),
    [
        (
            PAIR | {"against": "best_baseline", "direction": "equivalent", "margin": 0.01},
            "In pc, is the AUROC₂ of the settled probe within 0.01 of that of the strongest cheap baseline?",
        ),
        (
            PAIR | {"against_condition": "bp", "direction": "two-sided"},
            "Is the AUROC₂ of the settled probe in pc different from that of the log-sum-exp in bp?",
        ),
        (
            PAIR | {"null_value": -0.02},
            "In pc, is the AUROC₂ of the settled probe, minus that of the log-sum-exp, above −0.02?",
        ),
        (ADDS, "In pc, does the lowest energy add to the largest probability, by AUROC₂?"),
    ],
)
def test_a_result_states_its_question(keys, question):
    empty = pd.DataFrame({"condition": []})
    report = decide(empty, Analysis(**analysis(IN_PC | keys)))["h1"]
    assert report["question"] == question


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"measure": "auroc2"}, "needs a readout"),
        (PAIR | {"measure": "delta"}, "takes no readout"),
        (PAIR | {"predictions": None}, "whose predictions"),
        (PAIR | {"against": "probe"}, "compared with itself"),
        (PAIR | {"direction": "equivalent"}, "needs a margin"),
        (PAIR | {"margin": 0.1}, "no other direction"),
        (PAIR | {"measure": "risk_at_coverage"}, "needs a level"),
        (PAIR | {"measure": "ece"}, "probe states none"),
        (PAIR | {"against_condition": "bp", "reference": "other"}, "cannot be used with a reference"),
        (ADDS | {"measure": "accuracy"}, "only ranks"),
    ],
)
def test_a_hypothesis_that_makes_no_sense_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        Analysis(**analysis(IN_PC | keys))
