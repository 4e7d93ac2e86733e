"""`pcprobe score` on what a classifier or a probe outputs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_softmax, softmax
from scoring import run, score
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score, roc_curve

from pcprobe.confidence import likelihood, metrics
from pcprobe.confidence.compare import compare
from pcprobe.errors import InputError

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(4, size=240)
LOGITS = RANDOM.normal(size=(240, 4)) + 2 * np.eye(4)[LABELS]
ENERGIES = 9 + 0.6 * RANDOM.normal(size=(240, 4)) - LOGITS
BOTH = "--classes 'logit_*' --energies 'energy_*' --labels label"


def by_class(**matrices):
    return pd.DataFrame({f"{name}_{k}": each[:, k] for name, each in matrices.items() for k in range(4)})


@pytest.fixture(autouse=True)
def evaluation(tmp_path, monkeypatch):
    """A table with the columns of a run's evaluation.parquet, and the same as .npy files."""
    monkeypatch.chdir(tmp_path)
    table = by_class(logit=LOGITS, energy=ENERGIES, unsettled_energy=2 * ENERGIES).assign(label=LABELS)
    table.to_parquet("e.parquet")
    for name, values in {"z": LOGITS, "e": ENERGIES, "y": LABELS}.items():
        np.save(name, values)
    return table


@pytest.mark.parametrize("arguments", [f"e.parquet {BOTH}", "z.npy --energies e.npy --labels y.npy"])
def test_a_probe_against_softmax_gives_what_compare_gives(arguments):
    result, expected = score(arguments), compare(LABELS, energies=ENERGIES, logits=LOGITS)
    pairs = {(each["first"], each["second"]): each for each in result["comparisons"]}
    found = pairs["energy_margin", "max_probability"]
    assert (found["difference"], *found["interval"]) == pytest.approx((expected.delta, *expected.interval))
    assert {name: result["scores"][name]["accuracy"] for name in expected.accuracy} == expected.accuracy
    assert result["outputs"]["logits"]["nll"] == pytest.approx(log_loss(LABELS, softmax(LOGITS, axis=1)))
    assert result["outputs"]["energies"]["nll"] == pytest.approx(log_loss(LABELS, softmax(-ENERGIES, axis=1)))
    assert "warnings" not in result


def test_each_confidence_can_have_its_own_outcomes_and_groups_keep_them():
    right, other = LOGITS.argmax(axis=1) == LABELS, ENERGIES.argmin(axis=1) == LABELS
    table = pd.DataFrame({"a": right, "x": LOGITS.max(axis=1), "b": other, "y": -ENERGIES.min(axis=1)})
    table.assign(half=[0, 1] * 120, perfect=True).to_csv("t.csv")
    result = score("t.csv --correct a --confidence x --correct b --confidence y --by half")
    odd = table[1::2]
    expected = roc_auc_score(odd.a, odd.x) - roc_auc_score(odd.b, odd.y)
    assert result["groups"]["1"]["comparisons"][0]["difference"] == pytest.approx(expected)
    (pair,) = score("t.csv --correct a --confidence x --correct perfect --confidence y")["comparisons"]
    assert pair["difference"] is None and "every prediction is correct" in pair["undefined"]["p"]


@pytest.mark.parametrize(
    "arguments",
    [
        "e.parquet --energies 'energy_*' --labels label",
        "e.parquet --classes 'energy_*' --kind energies --labels label",
        "e.npy --kind energies --labels y.npy",
    ],
)
def test_energies_alone(arguments):
    result, correct, ordered = score(arguments), ENERGIES.argmin(axis=1) == LABELS, np.sort(ENERGIES)
    assert (result["kind"], result["accuracy"]) == ("energies", correct.mean())
    assert {name: each["auroc2"] for name, each in result["scores"].items()} == pytest.approx(
        {
            "energy_margin": roc_auc_score(correct, ordered[:, 1] - ordered[:, 0]),
            "lowest_energy": roc_auc_score(correct, -ordered[:, 0]),
        }
    )


def test_accuracy_far_below_chance_is_pointed_out(evaluation):
    accuracy = (ENERGIES.argmin(axis=1) == LABELS).mean()
    text = run("e.parquet --classes 'energy_*' --labels label")
    assert f"far below chance (0.2500); read as energies, they would give {accuracy:.4f}" in text
    evaluation.assign(label=(LABELS + 1) % 4).to_csv("t.csv")
    assert "far below chance" in score("t.csv --classes 'logit_*' --labels label")["warnings"][0]
    evaluation.assign(label=LABELS[::-1]).to_csv("t.csv")
    assert "warnings" not in score("t.csv --classes 'logit_*' --labels label")


def test_operating_points_and_temperature_follow_their_options():
    result = score("z.npy --labels y.npy --coverage 0.5 --risk 0.1 --fit-temperature")
    data, found = (LOGITS.argmax(axis=1) == LABELS, LOGITS.max(axis=1)), result["scores"]["max_logit"]
    assert found["fpr_at_95_tpr"] == metrics.fpr_at_tpr(*data)
    assert found["risk_at_coverage"] == metrics.risk_at_coverage(*data, coverage=0.5)
    assert found["coverage_at_risk"] == metrics.coverage_at_risk(*data, risk=0.1)
    assert result["outputs"]["logits"]["temperature"] == likelihood.temperature(LOGITS, LABELS)
    assert result["outputs"]["logits"]["scaled_nll"] == likelihood.held_out_scaling(LOGITS, LABELS).nll


@pytest.mark.parametrize(("spelling", "marks"), [("-inf", ",."), (" -Infinity", ",."), ("-Inf", ";,")])
def test_a_log_probability_of_minus_infinity_is_probability_zero(spelling, marks):
    logs = log_softmax(np.where((LOGITS > 0.5) | (LOGITS.max(1)[:, None] == LOGITS), LOGITS, -np.inf), axis=1)
    for name, table in {"l.csv": by_class(c=logs), "p.csv": by_class(c=np.exp(logs))}.items():
        text = table.assign(y=LABELS).to_csv(sep=marks[0], decimal=marks[1])
        Path(name).write_text(text.replace("-inf", spelling))
    found, expected = (score(f"{name} --classes 'c_*' --labels y") for name in ("l.csv", "p.csv"))
    for name in ("max_probability", "probability_margin", "entropy"):
        assert found["scores"][name]["auroc2"] == pytest.approx(expected["scores"][name]["auroc2"])
    brier = brier_score_loss(logs.argmax(axis=1) == LABELS, np.exp(logs).max(axis=1))
    assert found["scores"]["max_probability"]["brier"] == pytest.approx(brier)
    assert "pnorm_logit" not in found["scores"]
    assert "probability 0" in found["outputs"]["logits"]["undefined"]["nll"]


@pytest.mark.parametrize(
    ("row", "message"), [([-np.inf] * 4, "rule out every"), ([np.inf, 0, 0, 0], "finite")]
)
def test_other_infinities_are_refused(row, message):
    np.save("z.npy", np.vstack([LOGITS[1:], row]))
    with pytest.raises(InputError, match=message):
        run("z.npy --labels y.npy")


def test_a_table_may_hold_only_the_infinity_that_means_probability_zero():
    Path("t.csv").write_text("e_0,e_1,y,sure\n1,inf,0,-0.5\n2,3,1,-inf\n")
    found = score("t.csv --energies 'e_*' --labels y --confidence sure")["scores"]
    assert found["energy_margin"]["auroc2"] == found["sure"]["auroc2"] == 1
    for arguments in ("--classes 'e_*' --labels y", "--correct y --confidence e_1"):
        with pytest.raises(InputError, match="'e_1', line 2: 'inf' is not a finite"):
            run(f"t.csv {arguments}")


@pytest.mark.parametrize(
    "arguments",
    [
        "b.npy --labels yes.npy",
        "t.csv --classes logit --labels yes",
        "t.csv --classes logit --labels signed",
        "t.csv --classes logit --labels yes.npy",
        "t.csv --classes p_dog --labels animal",
        "t.csv --classes 'logit_c*' --labels animal",
    ],
)
def test_a_binary_classifier_with_one_output(arguments):
    yes, z = LABELS < 2, LOGITS[:, :2].sum(axis=1) - LOGITS[:, 2:].sum(axis=1)
    np.save("b.npy", z)
    np.save("yes.npy", yes)
    columns = {"logit": z, "p_dog": expit(z), "logit_cat": -z, "yes": yes, "signed": 2 * yes - 1}
    pd.DataFrame(columns).assign(animal=np.where(yes, "Dog", "Cat")).to_csv("t.csv")
    result, correct = score(arguments), (z > 0) == yes
    assert result["accuracy"] == correct.mean()
    assert result["scores"]["max_probability"]["auroc2"] == pytest.approx(roc_auc_score(correct, abs(z)))
    assert result["outputs"][result["kind"]]["nll"] == pytest.approx(log_loss(yes, expit(z)))


@pytest.mark.parametrize(
    "arguments",
    [
        f"t.csv {BOTH} --unfamiliar -1",
        "t.csv --classes 'logit_*' --labels named --unfamiliar OOD",
        "t.csv --classes 'logit_*' --labels blank --unfamiliar '' --drop-missing",
        "t.csv --stimulus named --response guess --confidence max_logit --unfamiliar ood",
        "t.csv --correct ok --confidence max_logit --unfamiliar ood",
        "z.npy --labels marked.npy --unfamiliar -1",
    ],
)
def test_unfamiliar_inputs_are_detected_and_kept_out_of_the_other_metrics(evaluation, arguments):
    new, top, guess = np.arange(240) % 5 == 0, LOGITS.max(axis=1), LOGITS.argmax(axis=1)
    np.save("marked.npy", np.where(new, -1, LABELS))
    evaluation.assign(
        label=np.where(new, -1, LABELS),
        named=np.where(new, "ood", LABELS.astype(str)),
        blank=np.where(new, np.nan, LABELS),
        ok=np.where(new, "ood", (guess == LABELS).astype(str)),
        guess=guess,
        max_logit=top,
    ).to_csv("t.csv")
    result, correct = score(arguments), (guess == LABELS)[~new]
    found, (false, true, _) = result["scores"]["max_logit"], roc_curve(~new, top, drop_intermediate=False)
    assert (result["n"], result["n_unfamiliar"], result["accuracy"]) == (192, 48, correct.mean())
    assert found["auroc2"] == pytest.approx(roc_auc_score(correct, top[~new]))
    assert found["unfamiliar_auroc"] == pytest.approx(roc_auc_score(~new, top))
    assert found["unfamiliar_fpr_at_95_tpr"] == pytest.approx(false[true >= 0.95].min())


def test_a_group_of_unfamiliar_inputs_is_set_against_all_familiar_ones(evaluation):
    source, top = np.repeat(["own", "near", "far"], [160, 40, 40]), LOGITS.max(axis=1)
    evaluation.assign(label=np.where(source == "own", LABELS, -1), source=source).to_csv("t.csv")
    arguments = f"t.csv {BOTH} --unfamiliar -1 --by source"
    groups = score(arguments)["groups"]
    expected = roc_auc_score(source[:200] == "own", top[:200])
    assert groups["near"]["scores"]["max_logit"]["unfamiliar_auroc"] == pytest.approx(expected)
    assert groups["own"]["scores"]["max_logit"]["unfamiliar_auroc"] is None
    assert f"{expected:.4f}" in run(f"{arguments} --plot c.svg")


def test_dropped_rows_take_their_labels_in_a_file_with_them(evaluation):
    evaluation.assign(logit_2=np.append(np.nan, LOGITS[1:, 2])).to_csv("t.csv")
    result = score("t.csv --classes 'logit_*' --labels y.npy --drop-missing")
    assert (result["dropped"], result["accuracy"]) == (1, (LOGITS.argmax(axis=1) == LABELS)[1:].mean())


def test_lists_of_logits_in_json_lines():
    pd.DataFrame({"z": list(LOGITS), "y": LABELS}).to_json("t.jsonl", orient="records", lines=True)
    assert score("t.jsonl --classes z --labels y")["accuracy"] == (LOGITS.argmax(axis=1) == LABELS).mean()
