"""The manual's links lead somewhere, its examples work, and its reference of keys is the schema's."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from pydantic import ValidationError

from pcprobe.pipeline.code import PACKAGE
from pcprobe.pipeline.study import validated
from pcprobe.settings import Settings
from pcprobe.studies.yaml_values import read_yaml
from scripts import document_keys

ROOT = Path(__file__).parents[1]
MANUAL = sorted((ROOT / "docs").glob("*.md"))


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    targets = [urlsplit(url) for each in inline if (url := each.attrGet("href") or each.attrGet("src"))]
    return [
        ((page.parent / unquote(target.path)).resolve() if target.path else page, unquote(target.fragment))
        for target in targets
        if not target.scheme
    ]


def anchors(page):
    """As GitHub makes them of the headings."""
    found = tokens(page)
    headings = [found[n + 1].content for n, token in enumerate(found) if token.type == "heading_open"]
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def code_blocks(page, language):
    return [token.content for token in tokens(page) if token.info == language]


def test_every_relative_link_leads_to_a_file_and_a_heading():
    pages = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
    headings = {page: anchors(page) for page in pages}
    broken = [
        f"{page.name}: {file}#{anchor}"
        for page in pages
        for file, anchor in links(page)
        if not file.exists() or (anchor and headings.get(file, []).count(anchor) != 1)
    ]
    assert not broken


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    assert set(MANUAL) - {file for file, _ in links(index)} == {index}


def test_the_reference_of_keys_is_current_and_describes_every_key():
    assert document_keys.PAGE.read_text() == document_keys.page(), "run python scripts/document_keys.py"


class Undescribed(Settings):
    width: int


def test_a_key_without_a_description_is_refused():
    with pytest.raises(ValueError, match="width needs a docstring"):
        document_keys.description(Undescribed, "width")


def refused_as_missing(model, given):
    try:
        model.model_validate(given)
    except ValidationError as error:
        return {each["loc"][0] for each in error.errors() if each["type"] == "missing"}
    return set()


def test_the_keys_called_required_are_those_that_cannot_be_left_out():
    for model in document_keys.sections():
        # With these, a validator fills in what it would for a real study.
        given = {"probe_steps": 1, "images": 1}
        given = {key: value for key, value in given.items() if key in model.model_fields}
        asked = set(document_keys.keys(model)) - set(given)
        required = {key for key in asked if document_keys.is_required(model, key)}
        assert required == refused_as_missing(model, given) & asked, model


def test_the_tutorials_edits_fit_the_template(tmp_path):
    data, condition, hypothesis = code_blocks(ROOT / "docs/tutorial.md", "yaml")
    text = (PACKAGE / "studies/template.yaml").read_text()
    text = data + re.sub(r"(?m)^data(_dir)?:.*\n", "", text).replace("[h1, h2]", "[h1, h2, h3, h4]")
    text = re.sub(r"(?ms)^conditions:.*?\n(?=\n)", lambda block: block[0] + condition, text)
    text = re.sub(r"(?ms)^analysis:.*?\n(?=\n)", lambda block: block[0] + hypothesis, text)
    (tmp_path / "fashion.yaml").write_text(text)
    study = validated(read_yaml(tmp_path / "fashion.yaml") | {"name": "fashion"})
    assert study.trained_alike() == {"bpc": "bpc", "bpc-brief": "bpc", "stdpc-ce": "stdpc-ce"}
    assert study.analysis.hypotheses["h3"].conditions == ["bpc-brief", "bpc"]
    assert study.analysis.hypotheses["h4"].test_set in study.test_sets


def test_the_readmes_example_probes_a_network_that_has_learnt(capsys):
    (example,) = code_blocks(ROOT / "README.md", "python")
    exec(example, {})
    printed = capsys.readouterr().out
    probe, softmax = map(float, re.findall(r"accuracy (\S+)", printed))
    assert min(probe, softmax) > 0.85
    assert "95% interval" in printed
