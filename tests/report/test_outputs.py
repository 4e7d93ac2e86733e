"""Tables, figures and the page, for the paper's design and for users' own."""

import base64
import html
import json
import re
import statistics
from html.parser import HTMLParser

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from matplotlib.text import Text
from report.synthetic import JOBS, built, job_of, table

from pcprobe.files import read_json
from pcprobe.pipeline.code import node_named
from pcprobe.pipeline.job import work_for
from pcprobe.report.writers import escape_markdown
from pcprobe.studies.probe.report.verdicts import answer, gates

HOSTILE = r"<script>alert(1)</script> $\frac$ | *a* [b](c) &amp; {{ 7 * 7 }}"
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def page(folder):
    return Page((folder / "reports/index.html").read_text(encoding="utf-8"))


def hypothesis(measure, condition, reference=None, **more):
    contrast = {"measure": measure, "condition": condition, "direction": "greater", "role": HOSTILE}
    return contrast | ({"reference": reference} if reference else {}) | more


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """Other conditions and hypotheses, no sweep or ablation, one image set, and a run without errors."""
    condition = {"alpha_gen": 1, "alpha_disc": 0, "readout": "mse", "scaling": "symmetric", "momentum": 0.5}
    condition |= {"train_steps": 1, "probe_steps": 1, "step_size": 0.1, "movement_clamp": "label"}
    hypotheses = {
        "h5": hypothesis("delta", "perfect"),
        "h6": hypothesis("probe_accuracy", "a_b", "perfect", gates={"h5": HOSTILE}),
        "h10": hypothesis("softmax_auroc2", "a_b", "perfect", ratio_threshold=2),
    }
    overrides = {
        "study": "demo",
        "title": HOSTILE,
        "notice": HOSTILE,
        "seeds": [1, 2, 3],
        "conditions": dict.fromkeys(("stdpc-ce", "stdpc-mse", "bpc"))
        | dict.fromkeys(("a_b", "perfect"), condition),
        "analysis": {
            "order": list(hypotheses),
            "hypotheses": dict.fromkeys(("h1", "h2", "h3", "h4")) | hypotheses,
        },
        "evaluation": {"images": 60, "registered_images": 60},
        "calibration": None,
        "temperature": None,
    }
    return built(tmp_path_factory.mktemp("own"), overrides, flawless=["runs/perfect/seed-2"])


def test_tables_are_means_over_seeds_in_the_papers_order(small):
    _, folder = small
    summary, first = pd.read_parquet(folder / "results/summary.parquet"), table(folder, "table1")
    assert first["condition"].tolist() == ["stdpc-ce", "stdpc-mse", "bpc"]
    bpc = summary[summary["condition"] == "bpc"]
    values = bpc["delta_as_written"].tolist()
    found = first.iloc[2][["delta_as_written", "delta_as_written_sd"]].tolist()
    assert found == pytest.approx([statistics.mean(values), statistics.stdev(values)])
    ratio = bpc["generative_energy"].sum() / bpc["discriminative_energy"].sum()
    assert table(folder, "energy_split")["ratio"][2] == pytest.approx(ratio)
    split, sweep = table(folder, "table3"), table(folder, "table4").set_index("temperature")
    assert split["delta"].tolist() == pytest.approx(first.iloc[0][["delta", "delta_as_written"]].tolist())
    assert split["share_removed"].tolist() == pytest.approx((split["gap_removed"] / -split["delta"]).tolist())
    assert sweep["logit_norm"][5] == pytest.approx(table(folder, "table2")["logit_norm"][0] / 5)
    assert split["post_hoc"].all() and sweep["post_hoc"].all()


def test_every_table_and_page_carries_the_notice(small):
    study, folder = small
    tables = list((folder / "reports/tables").glob("*.parquet"))
    assert len(tables) == 9
    assert all(set(pd.read_parquet(path)["notice"]) == {study.notice} for path in tables)
    assert study.notice in (folder / "reports/tables/tables.md").read_text(encoding="utf-8")
    assert study.notice in page(folder).text


@pytest.mark.parametrize("name", ["gap", "logit_norms", "temperature", "robustness", "curves"])
def test_every_figure_carries_the_notice_as_plain_text(small, name):
    study, folder = small
    job = job_of(study, folder, f"draw_{name}")
    figure = node_named(job.node).build(work_for(job, folder))["png"]
    assert study.notice in figure.get_suptitle().replace("\n", " ")
    assert not any(text.get_parse_math() for text in figure.texts if isinstance(text, Text))
    assert b"/Type3" not in (folder / job.outputs["pdf"]).read_bytes()


def test_figure_1_plots_each_seeds_gap(small):
    job, summary = job_of(*small, "draw_gap"), pd.read_parquet(small[1] / "results/summary.parquet")
    figure = node_named(job.node).build(work_for(job, small[1]))["png"]
    for ax, column in zip(figure.axes, ("delta", "delta_as_written"), strict=True):
        points = ax.collections[2].get_offsets()[:, 1].tolist()
        assert points == summary.loc[summary["condition"] == "bpc", column].tolist()
        assert ax.get_xticklabels()[2].get_text().startswith("bpc")


def test_the_page_is_self_contained_and_its_links_lead_somewhere(small):
    _, folder = small
    found = page(folder)
    images = [base64.b64decode(given["src"].split(",")[1]) for tag, given in found.tags if tag == "img"]
    assert sorted(images) == sorted(path.read_bytes() for path in (folder / "reports/figures").glob("*.png"))
    targets = {f"#{given['id']}" for _, given in found.tags if "id" in given}
    assert {given["href"] for _, given in found.tags if "href" in given} <= targets | {"data:,"}
    assert str(folder.results.parent) not in found.text
    assert not re.search(r"\bnan\b|<NA>", found.text)


def test_the_page_lists_deviations_and_reruns_as_text(small, tmp_path):
    job = job_of(*small, "render_page")
    work = work_for(job, small[1])
    reruns = [{"run": "runs/bpc/seed-6", "reason": HOSTILE, "weights_changed": True}]
    review = read_json(work.inputs["review"])
    review |= {"deviations": ["seeds: dropped [9]"], "history": review["history"] | {"reruns": reruns}}
    work.inputs["review"] = tmp_path / "review.json"
    work.inputs["review"].write_text(json.dumps(review))
    text = Page(node_named(job.node).build(work)["page"]).text
    assert f"runs/bpc/seed-6: {HOSTILE}" in text and "the weights changed" in text
    assert "seeds: dropped [9]" in text and "not confirmatory" in text


def test_verdicts_follow_the_numbers(small):
    report = read_json(small[1] / "reports/h1.json")
    numbers = {"verdict": "confirmed", "test": "t", "mean": 0.09, "ci95": [0.079, 0.1], "p": 0.004}
    numbers |= {"p_adjusted": 0.004, "holds": True}
    written = report["as_written"] | numbers | {"verdict": "not_confirmed", "p": 0.2, "holds": False}
    first, second = answer(report | numbers | {"as_written": written})
    assert first == (
        "Yes: the mean over 4 seeds is +0.090, with 95% interval [+0.079, +0.100]; p = 0.004 by the t-test."
    )
    assert "the answer changes" in second
    assert next(answer(written)).startswith("The data do not show it")
    assert "the other way" in next(answer(written | {"ci95": [-0.2, -0.1]}))
    assert "no confirmatory verdict" in next(answer(report | numbers | {"verdict": "exploratory"}))
    assert report["question"].endswith("in bpc higher than that in stdpc-ce?")
    assert (False, f"H3 is not confirmed. {report['gates']['h3']['consequence']}") in list(gates(report))


def test_an_undefined_run_is_never_averaged_away(own):
    _, folder = own
    means = table(folder, "table1").set_index("condition")
    assert means["delta"].isna().to_dict() == {"perfect": True, "a_b": False}
    rows = table(folder, "robustness")
    assert rows.groupby("claim", sort=False).size().to_dict() == {"H5": 28, "H6": 2, "H10": 7}
    undefined = rows[rows["claim"] != "H6"]
    assert undefined[["estimate", "low", "p"]].isna().all(axis=None)
    assert (
        set(undefined["outcome"]) == {"undefined"}
        and undefined["reason"].str.contains("[2]", regex=False).all()
    )
    lead = means["probe_accuracy"]["a_b"] - means["probe_accuracy"]["perfect"]
    assert rows.query("claim == 'H6' and as_registered")["estimate"].item() == pytest.approx(lead)
    assert "This cannot be decided" in page(folder).text
    assert not re.search(r"\bnan\b|<NA>|Table 3|Calibration|beside ours", page(folder).text)


def test_users_text_stays_text(own):
    _, folder = own
    rendered = Page(MARKDOWN.render((folder / "reports/tables/tables.md").read_text(encoding="utf-8")))
    for found, times in ((page(folder), 7), (rendered, 2)):
        assert found.text.count(HOSTILE) == times
        assert not {"script", "em"} & {tag for tag, _ in found.tags}


@given(st.text("ab <>[]()!*_`\\|&#;:~/$\n", max_size=20))
def test_markdown_escapes_everything(text):
    cell = MARKDOWN.render(f"| x {escape_markdown(text)} |\n| --- |").split("<th>")[1].split("</th>")[0]
    assert "<" not in cell and html.unescape(cell).split() == ["x", *text.split()]


def test_a_study_without_hypotheses_still_has_a_page(tmp_path):
    analysis = {"order": [], "hypotheses": dict.fromkeys(("h1", "h2", "h3", "h4"))}
    overrides = {"study": "cifar10", "seeds": [6, 7, 8], "analysis": analysis, "temperature": None}
    overrides |= {"evaluation": {"images": 40, "registered_images": 30}, "calibration": {"seeds": [1]}}
    text = page(built(tmp_path, overrides)[1]).text
    assert "Table 1" in text and "Verdicts" not in text and "Robustness" not in text


def test_reports_need_neither_checkpoints_nor_labels(small):
    jobs = JOBS[small[1]]
    assert len({job.receipt for job in jobs}) == len(jobs)
    for job in (job for job in jobs if job.name.startswith("reports/")):
        assert not any(re.search("evaluation|checkpoint", name) for name in job.inputs.values())
