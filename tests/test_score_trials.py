"""`pcprobe score` on tables of trials, as experiments with people leave them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scoring import run, score
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

from pcprobe.errors import InputError

OPTIONS = "--stimulus side --response key --confidence sure"


@pytest.fixture(autouse=True)
def trials(tmp_path, monkeypatch):
    """Two people's choices between two sides, saved in the working directory as t.csv."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    side = random.integers(2, size=120)
    evidence = random.normal(side - 0.5)
    table = pd.DataFrame(
        {
            "who": ["ann", "bo"] * 60,
            "side": np.take(["left", "right"], side),
            "key": np.where(evidence > 0, "right", "left"),
            "sure": 1 + np.digitize(abs(evidence), [0.4, 1]),
            "hit": ((evidence > 0) == side).astype(int),
        }
    )
    table.to_csv("t.csv", index=False)
    return table


def with_missed(trials, gap):
    """Two of ann's trials and one of bo's are missed, and all of cy's."""
    missed = [
        ["ann", "left", gap, gap, 0],
        ["ann", "right", "left", gap, 0],
        ["bo", "left", gap, 2, 0],
        ["cy", "left", gap, gap, 0],
    ]
    missed = pd.DataFrame(missed, columns=trials.columns, dtype=object)
    return pd.concat([missed[:1], trials[:50], missed[1:], trials[50:]])


@pytest.mark.parametrize(
    ("gap", "marker", "name"),
    [
        ("", "", "m.csv"),
        (" NaN", "", "m.csv"),
        (None, "", "m.parquet"),
        (None, "", "m.jsonl"),
        ("TIMEOUT", "--missing timeout", "m.csv"),
        ("TIMEOUT", "--missing TIMEOUT", "m.jsonl"),
        ("-1.0", "--missing key=-1 --missing sure=-1", "m.csv"),
    ],
)
def test_missed_trials_are_left_out_and_counted_only_on_request(trials, gap, marker, name):
    table = with_missed(trials, gap)
    table.to_csv("m.csv", index=False)
    table.to_json("m.jsonl", orient="records", lines=True)
    if gap is None:
        table.to_parquet("m.parquet", index=False)
    for options in (OPTIONS, f"{OPTIONS} {marker}"):
        with pytest.raises(InputError, match="--drop-missing"):
            run(f"{name} {options}")

    arguments = f"{name} {OPTIONS} {marker} --drop-missing --by who"
    found, clean = score(arguments), score(f"t.csv {OPTIONS} --by who")
    assert (found["n"], found["dropped"], found["scores"]) == (120, 4, clean["scores"])
    counts = {who: (each["n"], each["dropped"]) for who, each in found["groups"].items()}
    assert counts == {"ann": (60, 2), "bo": (60, 1), "cy": (0, 1)}
    assert found["groups"]["bo"]["scores"] == clean["groups"]["bo"]["scores"]
    assert found["groups"]["cy"]["scores"]["sure"]["auroc2"] is None


def test_the_text_and_the_plot_survive_a_group_that_is_all_missed(trials):
    with_missed(trials, "").to_csv("m.csv")
    text = run(f"m.csv {OPTIONS} --drop-missing --by who --plot c.svg")
    assert "who = cy: n = 0, accuracy undefined\nLeft out for a missing value: 1" in text


def test_only_a_dropped_row_may_lack_its_group():
    Path("t.csv").write_text("who,hit,sure,note\n,,,instructions\na,1,2,\na,0,1,\n")
    arguments = "t.csv --correct hit --confidence sure --by who --drop-missing"
    found = score(arguments)
    assert (found["dropped"], list(found["groups"]), found["groups"]["a"]["n"]) == (1, ["a"], 2)
    Path("t.csv").write_text("who,hit,sure\n,1,2\na,0,\n")
    with pytest.raises(InputError, match="'who', line 2"):
        run(arguments)


def test_a_marker_that_is_also_data_must_name_its_column():
    Path("t.csv").write_text("side,key,sure,hit,state\n1,1,3,1,ok\n2,1,1,0,ok\n2,3,0,0,late\n2,2,2,1,ok\n")
    for arguments in ("--correct hit --confidence sure --missing 0", f"{OPTIONS} --missing 3"):
        with pytest.raises(InputError, match="could also be a real value"):
            run(f"t.csv {arguments} --drop-missing")
    for marker in ("sure=0", "key=3", "state=late"):
        found = score(f"t.csv {OPTIONS} --correct hit --drop-missing --missing {marker}")
        assert (found["n"], found["accuracy"]) == (3, 2 / 3)


def test_stimulus_with_correctness_gives_the_same_meta_d():
    expected = score(f"t.csv {OPTIONS}")
    assert score("t.csv --stimulus side --correct hit --confidence sure") == expected
    assert expected["scores"]["sure"]["meta_d_prime"] > 0


@pytest.mark.parametrize("names", [["w", "x", "y", "z"], [1, 2, 3, 10]])
def test_any_number_of_classes(names):
    random = np.random.default_rng(0)
    side = random.choice(names, 80)
    key = np.where(random.random(80) < 0.5, side, random.choice(names, 80))
    table = pd.DataFrame({"side": side, "key": key, "sure": random.normal(side == key), "hit": side == key})
    table.to_csv("t.csv")
    for options in (OPTIONS, "--stimulus side --correct hit --confidence sure"):
        result = score(f"t.csv {options}")
        found = result["scores"]["sure"]
        assert (result["accuracy"], result["classes"]) == (table.hit.mean(), list(map(str, names)))
        assert found["auroc2"] == pytest.approx(roc_auc_score(table.hit, table.sure))
        assert found["meta_d_prime"] is None and "there are 4" in found["undefined"]["meta_d_prime"]


@pytest.mark.parametrize(
    ("classes", "stray", "refused"),
    [
        ("ABC", "Timed out", True),
        ("ABC", "None", True),
        ("ABC", "-1", True),
        ("123", "0", True),
        ("123", "99", True),
        ("123", "space", True),
        ("ABC", "D", False),
        ("123", "4", False),
    ],
)
def test_a_missed_trial_is_not_taken_for_one_more_class(classes, stray, refused):
    rows = [f"{each},{each},0.9" for each in classes] + [f"{classes[0]},{stray},0.1"]
    Path("t.csv").write_text("\n".join(["side,key,sure", *rows]))
    if refused:
        with pytest.raises(InputError, match=rf"line 5: '{stray}'.*--missing"):
            run(f"t.csv {OPTIONS}")
    else:
        found = score(f"t.csv {OPTIONS}")
        assert found["accuracy"] == 0.75 and f"count as errors: '{stray}'" in found["notes"][0]


def test_a_catch_trial_is_not_taken_for_one_more_class(trials):
    trials.assign(side=["catch", *trials.side[1:]], hit=[0, *trials.hit[1:]]).to_csv("t.csv")
    with pytest.raises(InputError, match="'side', line 2: 'catch' is a third class"):
        run(f"t.csv {OPTIONS}")
    assert score(f"t.csv {OPTIONS} --missing catch --drop-missing")["classes"] == ["left", "right"]
    assert "never chosen, and count as errors: 'catch'" in run(f"t.csv {OPTIONS} --correct hit")


def test_swapped_keys_are_pointed_out(trials):
    trials.assign(key=trials.side.map({"left": "right", "right": "left"})).to_csv("s.csv")
    assert "far below chance" in run(f"s.csv {OPTIONS}")
    assert "chance" not in run(f"t.csv {OPTIONS}")


def test_a_stated_scale_makes_confidence_a_probability(trials):
    p = trials.sure / 4
    trials.assign(percent=100 * p, signed=6 * p - 3, p=p).to_csv("t.csv")
    arguments = "t.csv --correct hit --confidence percent"
    assert "brier" not in score(arguments)["scores"]["percent"] and "--scale 0-100" in run(arguments)
    assert "--scale" not in run(f"{arguments} --scale 0-100")
    result = score(
        f"{arguments} --confidence signed --confidence p --scale percent=0-100 --scale signed=-3:3"
    )
    assert result["scores"]["percent"] == result["scores"]["signed"] == result["scores"]["p"]
    assert result["scores"]["p"]["brier"] == pytest.approx(brier_score_loss(trials.hit, p))
    assert result["scores"]["p"]["nll"] == pytest.approx(log_loss(trials.hit, p))


def test_identical_twins_are_one_column(trials):
    pd.concat([trials, trials[["who", "sure"]]], axis=1).to_csv("twins.csv")
    assert score(f"twins.csv {OPTIONS} --by WHO")["groups"] == score(f"t.csv {OPTIONS} --by who")["groups"]
