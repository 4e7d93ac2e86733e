"""`pcprobe init`, then `pcprobe register` and the document that it writes."""

import hashlib
import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from pcprobe.cli import app
from pcprobe.errors import InputError
from pcprobe.pipeline.ledger import append
from pcprobe.studies.loading import folder_of, from_options


def pcprobe(*arguments):
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0


def document(name="mine"):
    return MarkdownIt().enable("table").render(Path(f"config/registrations/{name}.md").read_text())


@pytest.fixture(autouse=True)
def new_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pcprobe("init", "mine")


def test_it_has_the_hash_the_rules_and_the_authors_words_as_text():
    pcprobe("register", "--seen", "A <b>pilot</b>, *twice*.")
    plan = json.loads(Path("config/registrations/mine.json").read_text())["plan"]
    compact = json.dumps(plan, sort_keys=True, separators=(",", ":"))
    for expected in (
        hashlib.sha256(compact.encode()).hexdigest(),
        "is the AUROC₂ of the settled probe higher than that of the strongest cheap baseline?",
        "after Holm's correction",
        "A &lt;b&gt;pilot&lt;/b&gt;, *twice*.",
        "<td>training.batch_size</td>",
    ):
        assert expected in document()


def test_what_had_been_seen_is_fixed_until_the_plan_is_amended():
    pcprobe("register")
    first = document()
    append(folder_of(from_options("mine")), {"event": "trained", "run": "runs/bpc/seed-1"})
    pcprobe("register")
    assert document() == first and "folder: 0." in first
    with pytest.raises(InputError, match="what had been seen"):
        pcprobe("register", "--seen", "One run.")
    pcprobe("register", "--seen", "One run.", "--amend", "We looked.")
    assert all(words in document() for words in ("One run.", "We looked.", "folder: 1."))


@pytest.mark.parametrize(
    ("name", "words"),
    [("cifar10", "If H3 is not confirmed"), ("six-conditions", "does not record it"), ("rgp", "Pilots")],
)
def test_every_kind_of_study_has_one(name, words):
    pcprobe("register", "--study", name)
    assert words in document(name)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("evaluation={registered_images: 1190}", "must exceed registered_images"),
        ("analysis={hypotheses: {h1: {against_condition: bp}}}", "there is no condition bp"),
    ],
)
def test_a_plan_that_could_not_be_tested_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        pcprobe("register", "--config", change)
