import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import softmax
from scipy.stats import norm
from scoring import run, score
from sklearn.metrics import brier_score_loss, roc_auc_score

from pcprobe.confidence.metad import meta_d
from pcprobe.errors import InputError
from pcprobe.figures.curves import draw_risk_coverage, draw_roc
from pcprobe.tables import groups as groups_module

NAMES = ["cat", "dog", "sea lion"]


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


@pytest.mark.parametrize(("extra", "pattern"), [("z_gap", "z_*"), ("p_max", "p_*")])
def test_a_statistic_is_not_taken_for_a_class(frame, extra, pattern):
    frame.assign(**{extra: 0}).to_csv("t.csv")
    with pytest.raises(InputError, match=f"also matches '{extra}'"):
        run(f"t.csv --classes '{pattern}' --labels y")


def test_the_index_of_a_data_frame_is_not_taken_for_a_class(frame):
    table = pd.DataFrame(np.load("z.npy"), columns=NAMES, index=frame.index**2).assign(y=frame.y.to_numpy())
    table.to_parquet("t.parquet")
    table.reset_index(names="Unnamed: 0").to_csv("t.csv")
    for name in ("t.parquet", "t.csv"):
        found = score(f"{name} --classes '*' --labels y")
        assert (found["classes"], found["accuracy"]) == (NAMES, frame.ok.mean())
    assert "Columns (3): cat, dog, sea lion" in run("t.csv --classes '*' --labels y")


def test_signed_classes_and_true_before_false():
    Path("t.csv").write_text(
        "p_1,p_-1,q_true,q_false,y,k\n.9,.1,.9,.1,+1,1\n.2,.8,.2,.8,-1,0\n.4,.6,.4,.6,1,1\n"
    )
    assert score("t.csv --classes 'p_*' --labels y")["accuracy"] == 2 / 3
    assert score("t.csv --classes q_false --classes q_true --labels k")["accuracy"] == 2 / 3
    with pytest.raises(InputError, match="first column or the false one"):
        run("t.csv --classes 'q_*' --labels k")


@pytest.mark.parametrize("row", [[0.9, 0.1, 1 - 0.9 - 0.1], [1 + 2**-23, 0, 0]])
def test_a_rounding_error_does_not_turn_probabilities_into_logits(frame, row):
    p = np.vstack([row, softmax(np.load("z.npy"), axis=1)[1:]])
    np.save("p.npy", p)
    found = score("p.npy --labels y.npy")["scores"]["max_probability"]
    assert found["brier"] == pytest.approx(brier_score_loss(p.argmax(1) == frame.y, p.max(1).clip(0, 1)))


def test_floating_point_neither_breaks_ties_nor_moves_ratings_between_bins():
    Path("t.csv").write_text("p_0,p_1,p_2,y\n.6,.4,0,1\n.5,.3,.2,0\n")
    assert score("t.csv --classes 'p_*' --labels y")["scores"]["probability_margin"]["auroc2"] == 0.5
    pd.DataFrame({"ok": [1, 0], "c": np.float32([0.6, 0.7])}).to_parquet("t.parquet")
    found = score("t.parquet --correct ok --confidence c --bins 10")["scores"]["c"]
    assert found["ece"] == pytest.approx((0.4 + 0.7) / 2)


def test_two_group_columns_are_crossed(frame):
    groups = score("t.csv --correct ok --confidence top --by half --by animal")["groups"]
    expected = {
        ", ".join(key): roc_auc_score(rows.ok, rows.top) for key, rows in frame.groupby(["half", "animal"])
    }
    assert {name: each["scores"]["top"]["auroc2"] for name, each in groups.items()} == pytest.approx(expected)


@pytest.mark.parametrize("pair", [["0", "1"], ["45", "135"], ["-1", "+1"], ["left", "right"]])
def test_the_criterion_has_one_sign_however_classes_are_coded_and_needs_no_rating_scale(pair):
    shown, key = np.repeat([0, 0, 1, 1], [45, 5, 20, 30]), np.repeat([0, 1, 0, 1], [45, 5, 20, 30])
    pd.DataFrame({"s": np.take(pair, shown), "r": np.take(pair, key), "c": range(100)}).to_csv("t.csv")
    result = score("t.csv --stimulus s --response r --confidence c")
    found, (hit, false_alarm) = result["scores"]["c"], norm.ppf([30.5 / 51, 5.5 / 51])
    assert result["classes"] == pair and found["meta_d_prime"] is None
    assert (found["d_prime"], found["criterion"]) == pytest.approx(
        (hit - false_alarm, -(hit + false_alarm) / 2)
    )


def test_scoring_does_not_load_torch():
    code = "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules))\n"
    code += "import pcprobe.cli; pcprobe.cli.main()"
    arguments = "score t.csv --stimulus ok --response ok2 --confidence top --ratings 3 --plot c.png"
    pd.read_csv("t.csv").assign(ok2=lambda table: table.top > 0.6).to_csv("t.csv")
    assert subprocess.check_output([sys.executable, "-c", code, *arguments.split()]).split()[-1] == b"False"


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
        *(found[key] for key in ("aurc", "augrc", "ece", "brier", "nll")),
        *(found[key] for key in ("fpr_at_95_tpr", "risk_at_coverage", "coverage_at_risk")),
    ]
    rows = [line.removeprefix("top") for line in run(arguments).splitlines() if line.startswith("top")]
    assert "".join(rows).translate(str.maketrans("", "", "[],")).split() == [f"{each:.4f}" for each in values]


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
        ("t.csv --correct ok --confidence top --correct y", "give --correct once, or once for each"),
        ("t.csv --classes 'z_*' --labels y --labels animal", "--labels can be given only once"),
        ("t.csv --correct ok --confidence top --fit-temperature", "--fit-temperature cannot"),
        ("t.csv --classes 'z_*' --energies 'z_*' --labels y", "both select 'z_0'"),
        ("t.csv --energies z_1 --labels ok", "energies need a column for each"),
        ("t.csv --classes z_1 --labels y", "serves two classes, but 'y' has 3"),
        ("t.csv --classes z_0 --labels ok", "suggests class 0"),
        ("t.csv --classes z_1 --labels half", "nothing says which of 'a', 'b'"),
        ("t.csv --classes spread --labels ok", "all have one sign"),
        ("t.csv --classes 'z_*' --labels y --unfamiliar 7", "not the label of any row"),
        ("z.npy --labels y.npy --unfamiliar other", "must be a number"),
        ("t.csv --correct ok --confidence top --scale percent", "--scale must be LOW-HIGH"),
        ("t.csv --correct ok --confidence top --scale 0-100", "already lies within 0 to 1"),
        ("t.csv --correct ok --confidence y --scale 1-2", "line 5: '0' is outside the scale from 1 to 2"),
        ("t.csv --correct ok --confidence top --sheet a", "not a workbook"),
        ("logits.pt --labels y.npy", "logits.pt: it is a PyTorch file"),
        ("z.npy --labels labels.pt", "labels.pt: it is a PyTorch file"),
        ("t.csv --classes 'z_*' --labels labels.pt", "labels.pt: it is a PyTorch file"),
        ("both.npz", "a NumPy archive"),
        ("z.npy --labels words.npy", "labels must be numbers"),
        ("z.npy --labels objects.npy", "cannot read objects.npy"),
    ],
)
def test_mistakes_are_named(arguments, message, monkeypatch):
    monkeypatch.setattr(groups_module, "MAX_GROUPS", 100)
    np.save("words.npy", np.load("y.npy").astype(str))
    np.save("objects.npy", np.array([{}]))
    Path("labels.pt").touch()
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
