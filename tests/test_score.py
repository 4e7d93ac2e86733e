import json
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
import typer
from matplotlib.figure import Figure
from scipy.special import softmax
from sklearn.metrics import brier_score_loss, roc_auc_score
from typer.testing import CliRunner

from pcprobe.commands.score import command
from pcprobe.confidence.metad import meta_d
from pcprobe.errors import InputError
from pcprobe.figures.curves import draw_risk_coverage, draw_roc
from pcprobe.tables import trials as trials_module

app = typer.Typer()
app.command()(command)
NAMES = ["cat", "dog", "sea lion"]


def run(arguments):
    result = CliRunner().invoke(app, shlex.split(arguments), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def score(arguments):
    return json.loads(run(f"{arguments} --json"), parse_constant=pytest.fail)


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    """A three-class model's outputs, saved in the working directory as t.csv, and as z.npy with y.npy."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    y = random.integers(3, size=200)
    z = random.normal(size=(200, 3)) + 1.5 * np.eye(3)[y]
    p = softmax(z, axis=1)
    frame = pd.DataFrame(
        {"ok": z.argmax(axis=1) == y, "top": p.max(axis=1), "spread": z.std(axis=1), "half": ["a", "b"] * 100}
        | {"y": y, "participant": 7, "animal": np.array(NAMES)[y]}
        | {f"z_{i}": z[:, i] for i in (2, 0, 1)}
        | {f"p_{name}": p[:, i] for i, name in enumerate(NAMES)}
    )
    frame.to_csv("t.csv", index=False)
    np.save("z.npy", z)
    np.save("y.npy", y)
    return frame


def test_columns_and_groups_agree_with_sklearn(frame):
    result = score("t.csv --correct ok --confidence top --confidence spread --by half")
    for found, rows in [
        (result, frame),
        *((result["groups"][name], rows) for name, rows in frame.groupby("half")),
    ]:
        top, spread = roc_auc_score(rows.ok, rows.top), roc_auc_score(rows.ok, rows.spread)
        assert (found["n"], found["accuracy"]) == (len(rows), rows.ok.mean())
        assert found["scores"]["top"]["auroc2"] == pytest.approx(top)
        assert found["scores"]["top"]["brier"] == pytest.approx(brier_score_loss(rows.ok, rows.top))
        assert found["comparisons"][0]["difference"] == pytest.approx(top - spread)
        assert "ece" not in found["scores"]["spread"]


def test_a_spreadsheet_export_and_parquet_give_the_clean_result(frame):
    frame.to_parquet("t.parquet")
    text = frame.to_csv(sep=";", decimal=",", index=False).replace("True", "TRUE").replace("False", "FALSE")
    Path("excel.csv").write_text(text.replace("\n", "\n\n").replace("top", "TOP"), encoding="utf-8-sig")
    options = "--correct ok --confidence top --by half"
    assert score(f"excel.csv {options}") == score(f"t.parquet {options}") == score(f"t.csv {options}")


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        ("z.npy --labels y.npy", "logits"),
        ("t.csv --classes 'z_*' --labels y", "logits"),
        ("t.csv --classes 'p_*' --labels animal --confidence spread --by half", "probabilities"),
        ("t.csv --classes 'p_*' --labels y", "probabilities"),
        ("t.csv --classes z_0 --classes z_1 --classes z_2 --labels y.npy", "logits"),
        ("t.csv --classes z_2 --classes z_0 --classes z_1 --labels y", "logits"),
        ("t.csv --classes 'z_*' --labels y.npy", "logits"),
        ("lists.parquet --classes z --labels y", "logits"),
    ],
)
def test_class_outputs_in_every_form(frame, arguments, kind):
    frame.assign(z=list(np.load("z.npy"))).to_parquet("lists.parquet")
    result = score(arguments)
    found = result["scores"]["max_probability"]
    assert (result["kind"], result["accuracy"]) == (kind, frame.ok.mean())
    assert found["auroc2"] == pytest.approx(roc_auc_score(frame.ok, frame.top))
    assert found["brier"] == pytest.approx(brier_score_loss(frame.ok, frame.top))


def test_meta_d_from_trials_matches_their_counts():
    counts = [[30, 20, 12, 9, 4, 1], [2, 6, 14, 15, 18, 21]]
    cells = [("old", 3), ("old", 2), ("old", 1), ("NEW", 1), ("NEW", 2), ("NEW", 3)]
    rows = [
        f"{shown},{key},{rating}\n" * count
        for shown, row in zip(["Old", "New"], counts, strict=True)
        for (key, rating), count in zip(cells, row, strict=True)
    ]
    Path("people.csv").write_text("shown,key,rating\n" + "".join(rows))
    for option, padding in (("", None), ("--padding 0", 0)):
        found = score(f"people.csv --stimulus shown --response key --confidence rating {option}")
        assert found["accuracy"] == 116 / 152
        assert found["scores"]["rating"]["m_ratio"] == pytest.approx(meta_d(counts, padding=padding).m_ratio)


def test_continuous_confidence_needs_binning_for_meta_d(frame):
    frame.assign(shown=frame.y == 0, key=(frame.y == 0) == frame.ok).to_csv("t.csv")
    arguments = "t.csv --stimulus shown --response key --correct ok --confidence top"
    assert "--ratings" in score(arguments)["scores"]["top"]["undefined"]["meta_d_prime"]
    assert score(f"{arguments} --ratings 4")["scores"]["top"]["meta_d_prime"] > 0


def test_a_group_without_errors_is_null_with_the_reason():
    arguments = "t.csv --correct ok --confidence top --confidence spread --by ok"
    group = score(arguments)["groups"]["True"]
    assert group["scores"]["top"]["auroc2"] is group["comparisons"][0]["p"] is None
    assert "every prediction is correct" in group["scores"]["top"]["undefined"]["auroc2"]
    assert "undefined: every prediction is correct" in run(f"{arguments} --plot curves.png")


def test_the_text_shows_the_json_numbers():
    arguments = "t.csv --correct ok --confidence top"
    found = score(arguments)["scores"]["top"]
    values = [
        found["auroc2"],
        *found["auroc2_interval"],
        *(found[key] for key in ("aurc", "augrc", "ece", "brier")),
    ]
    row = run(arguments).splitlines()[-1].translate(str.maketrans("", "", "[],"))
    assert row.split() == ["top", *(f"{value:.4f}" for value in values)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("t.csv", "name the columns"),
        ("t.csv --correct ok --confidence sure", "no column 'sure'"),
        ("t.csv --stimulus y --confidence top", "go together"),
        ("t.csv --stimulus half --response animal --confidence top", "'animal', line 2.*third class"),
        ("t.csv --stimulus half --response half --confidence top", "both name"),
        ("t.csv --correct ok --confidence top --ratings 3", "--ratings cannot"),
        ("t.csv --correct ok --confidence top --by top", "200 groups; the limit"),
        ("t.csv --correct ok --confidence top --plot t.csv", "overwrite an input"),
        ("t.csv --correct ok --confidence top --plot out.txt", "must end in"),
        ("t.csv --correct ok --confidence top --plot no/out.png", "does not exist"),
        ("t.csv --classes 'q_*' --labels y", "no column matches"),
        ("t.csv --classes 'z_*' --labels animal", "line 2: 'sea lion' is not one of the classes"),
        ("t.csv --classes p_cat --classes p_dog --labels y.npy", "include every class"),
        ("z.npy --labels y", "needs --labels FILE.npy"),
        ("z.npy --labels y.npy --kind probabilities", "not probabilities"),
        ("z.npy --labels y.npy --by half", "--by cannot"),
        ("z.npy --labels objects.npy", "cannot read objects.npy"),
    ],
)
def test_mistakes_are_named(arguments, message, monkeypatch):
    monkeypatch.setattr(trials_module, "MAX_GROUPS", 100)
    np.save("objects.npy", np.array([{}]))
    with pytest.raises(InputError, match=message):
        run(arguments)


def test_an_outcome_that_contradicts_the_response_is_named():
    Path("t.csv").write_text("s,r,ok,c\n0,0,1,1\n1,0,1,2\n")
    with pytest.raises(InputError, match="'ok', line 3: '1' contradicts"):
        run("t.csv --stimulus s --response r --correct ok --confidence c")


def test_the_installed_command_fails_in_one_line():
    arguments = ["score", "t.csv", "--correct", "y", "--confidence", "top"]
    done = subprocess.run(
        [Path(sys.executable).with_name("pcprobe"), *arguments], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "column 'y', line 2" in done.stderr


def test_names_in_a_plot_stay_text(frame):
    name = r"_$\oops$ <b>"
    frame.rename(columns={"top": name}).to_csv("t.csv")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        run(f"t.csv --correct ok --confidence '{name}' --by half --plot curves.svg")
    half = frame[frame.half == "b"]
    assert (
        f"{name}, b ({roc_auc_score(half.ok, half.top):.3f})"
        in ElementTree.parse("curves.svg").getroot().itertext()
    )


def test_long_curves_are_thinned_without_changing_shape():
    random = np.random.default_rng(0)
    correct = random.random(100_000) < 0.8
    confidence = random.normal(correct)
    left, right = Figure().subplots(1, 2)
    draw_roc(left, {"a": (correct, confidence)}, styles={"a": {"color": "red"}})
    draw_risk_coverage(right, {"a": (correct, confidence)})
    x, y = left.lines[-1].get_data()
    assert len(x) < 10_000
    assert left.lines[-1].get_color() == "red"
    assert np.trapezoid(y, x) == pytest.approx(roc_auc_score(correct, confidence), abs=1e-4)
    assert right.lines[-1].get_xydata()[-1] == pytest.approx([1, 1 - correct.mean()])
