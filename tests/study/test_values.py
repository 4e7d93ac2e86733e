"""A value means what its writer meant, or is refused with a message."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from pcprobe.cli import app
from pcprobe.errors import InputError
from pcprobe.files import json_bytes
from pcprobe.pipeline.study import validated
from pcprobe.studies.loading import SHIPPED, folder_of, from_config, from_options, merged
from pcprobe.studies.yaml_values import read_assignment, read_yaml, yaml_bytes


@pytest.fixture(autouse=True)
def studies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config/studies").mkdir(parents=True)
    return tmp_path / "config/studies"


@pytest.fixture(params=["file", "--config"])
def load(request, studies):
    def from_file(key, value):
        (studies / "mine.yaml").write_text(f"extends: demo\n{key}: {value}\n")
        return from_options("mine")

    return from_file if request.param == "file" else lambda key, value: from_options(None, [f"{key}={value}"])


def test_numbers_are_decimal(load):
    assert load("seeds", "[010, 011, 09, 1_000]").seeds == (9, 10, 11, 1000)


@pytest.mark.parametrize("title", ["2024-13-45", "2024-01-02", "yes", "true", "1.10", "010", "1:30", "="])
def test_a_title_is_text(load, title):
    assert load("title", title).title == title


@pytest.mark.parametrize(("word", "meant"), [("no", False), ("off", False), ("yes", True), ("False", False)])
def test_a_switch_still_takes_the_usual_words(load, word, meant):
    assert load("training", f"{{flip: {word}}}").training.flip is meant


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("training", "{pad: yes}", "training.pad"),
        ("training", "{pad: true}", "training.pad: expected a number"),
        ("calibration", "{alphas: [true]}", "calibration.alphas: expected a number"),
        ("training", "{learning_rate: 1e308}", "training.learning_rate"),
        ("training", "{epochs: 1:30}", "training.epochs"),
        ("training", "{<<: {pad: 1}, flip: true, flip: false}", "flip is given twice"),
        ("data_dir", "~nobody-of-that-name/d", "data_dir: there is no home folder ~nobody-of-that-name"),
        ("data", "{pixel_range: [0, 255]}", "only for the sources folder and npz"),
        ("seeds", "!!int ten", "not valid YAML"),
        ("seeds", "!!python/tuple [6, 7, 8]", "not valid YAML"),
        ("seeds", "&again [*again]", "more than 100,000 values"),
    ],
)
def test_a_bad_value_is_named(load, key, value, message):
    with pytest.raises(InputError, match=message):
        load(key, value)


@pytest.mark.parametrize("name", ["2024_01", "010", "1e5", "no"])
def test_a_study_may_be_named_like_a_number(studies, name):
    (studies / f"{name}.yaml").write_text("extends: demo\ntitle: Mine")
    (studies / "child.yaml").write_text(f"extends: {name}")
    assert from_options(None, [f"study={name}"]).name == name
    assert from_options("child").title == "Mine"


def test_text_on_the_command_line_needs_no_quotes_and_changes_add_up():
    study = from_options(
        None,
        ["title=Run #3: [a", "notice=null", "training={pad: 1}", "training={epochs: 2}", "data_dir=2024"],
    )
    assert (study.title, study.notice, str(study.data_dir)) == ("Run #3: [a", None, "2024")
    assert (study.training.pad, study.training.epochs) == (1, 2)


def test_what_is_written_is_read_back(tmp_path):
    values = {"z": ["1e5", "089", "0o7", "2024_01", "null", "é"], "a": {"1": 1e-5}}
    (tmp_path / "a.yaml").write_bytes(yaml_bytes(values))
    assert list(read_yaml(tmp_path / "a.yaml").items()) == list(values.items())


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*"[]{}:,&*!|>%?-'\"\\\n #=~a1_", ": ", "<<", "!!set", "!!binary", "\\U"])))
def test_no_text_gives_a_traceback(pieces):
    try:
        assert list(read_assignment("seeds=" + "".join(pieces))) == ["seeds"]
    except InputError as error:
        assert str(error).startswith("--config seeds is not valid YAML")


ODD_VALUES = [None, True, -1, 0, 1e308, 10**400, "", "\0", "\udcff", [], [None], {}, {"x": 1}, b"x"]


def keys_of(values, prefix=()):
    for key, value in values.items():
        yield (*prefix, key)
        if isinstance(value, dict):
            yield from keys_of(value, (*prefix, key))


@pytest.mark.parametrize("name", ["demo", "vgg5", "six-conditions-quick", "rgp-quick"])
def test_any_value_of_any_key_is_refused_or_gives_each_run_its_settings(name):
    whole, faults = from_config({"study": name}).plain(), []
    for keys in keys_of(whole):
        for value in ODD_VALUES:
            change = value
            for key in reversed(keys):
                change = {key: change}
            try:
                study = validated(merged(whole, change))
                json_bytes(study.plain())
                for run in {run.condition: run for run in study.runs()}.values():
                    study.run_files(run, folder_of(study))
            except InputError:
                pass
            except Exception as error:
                faults.append(f"{change!r:.150}: {error!r:.150}")
    assert faults == []


@pytest.mark.parametrize(
    ("change", "unused"),
    [
        ("evaluation={registered_images: 5000}", "evaluation"),
        ("seeds=[21, 22, 23]", "seeds"),
        ("conditions={bpc: {probe_steps: 3}}", "conditions.bpc"),
        ("analysis={significance: 0.01}", None),
        ("temperature=null", None),
    ],
)
def test_analyse_refuses_a_change_that_it_would_ignore(tmp_path, change, unused):
    table = SHIPPED / "reports/published/cifar10/summary.parquet"
    result = CliRunner().invoke(app, ["analyse", str(table), "--out", "out", "--config", change])
    assert (tmp_path / "out/h1.json").exists() == (unused is None)
    if unused:
        assert str(result.exception).startswith(f"--config: {unused} would have no effect")
