"""Tables, figures and the page, for the paper's design and for users' own."""

import base64
import io
import re
import statistics

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib.text import Text
from report.pages import HOSTILE, Page, published_page
from report.synthetic import JOBS, built, job_of, table

from pcprobe.files import read_json
from pcprobe.pipeline.code import node_named
from pcprobe.pipeline.job import work_for
from pcprobe.report.comparison import outcome
from pcprobe.report.document import Figure, Table
from pcprobe.report.plots import learning_figure
from pcprobe.report.runs import histories, runs_section
from pcprobe.report.writers import as_csv
from pcprobe.studies.loading import from_config
from pcprobe.studies.probe.report.robustness import by_baseline
from pcprobe.studies.probe.report.tables import study_tables
from pcprobe.studies.probe.report.verdicts import answer, gates

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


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
        "h11": hypothesis("delta", "a_b", direction="equivalent", margin=0.5),
        "h12": hypothesis("aurc", "a_b", direction="two-sided", readout="probe"),
    }
    overrides = {
        "study": "demo",
        "title": HOSTILE,
        "notice": HOSTILE,
        "seeds": [1, 2, 3],
        "conditions": dict.fromkeys(("stdpc-ce", "stdpc-mse", "bpc"))
        | {"a_b": condition | {"description": HOSTILE}, "perfect": condition},
        "analysis": {
            "correction": "holm",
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


@pytest.mark.parametrize("name", ["gap", "logit_norms", "temperature", "robustness", "curves", "learning"])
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
        points = ax.collections[2].get_offsets()[:, 0].tolist()
        assert points == summary.loc[summary["condition"] == "bpc", column].tolist()
    assert figure.axes[0].get_yticklabels()[2].get_text() == "bpc"


def test_the_page_is_self_contained_and_its_links_lead_somewhere(small):
    _, folder = small
    found = page(folder)
    images = [base64.b64decode(given["src"].split(",")[1]) for tag, given in found.tags if tag == "img"]
    assert sorted(images) == sorted(path.read_bytes() for path in (folder / "reports/figures").glob("*.png"))
    targets = {f"#{given['id']}" for _, given in found.tags if "id" in given}
    links = [given["href"] for _, given in found.tags if "href" in given]
    assert {link for link in links if not link.startswith(("data:", "https://"))} <= targets
    assert len(targets) == sum("id" in given for _, given in found.tags)
    offered = [given["download"] for _, given in found.tags if "download" in given]
    assert len(set(offered)) == len(offered) and sum(name.endswith(".pdf") for name in offered) == len(images)
    shown = {f"demo-{target.removeprefix('#table-')}" for target in targets if target.startswith("#table-")}
    assert {f"{name}.{suffix}" for name in shown for suffix in ("csv", "tex")} <= set(offered)
    assert str(folder.results.parent) not in found.text
    assert not re.search(r"\bnan\b|<NA>", found.text)


def test_verdicts_follow_the_numbers(small):
    report = read_json(small[1] / "reports/h1.json")
    numbers = {"verdict": "confirmed", "holds": True, "test": "t", "mean": 0.09, "ci95": [0.079, 0.1]}
    numbers |= {"p": 0.004, "p_adjusted": 0.004}
    by_margin = (
        report["as_written"] | numbers | {"verdict": "not_confirmed", "holds": False, "p_adjusted": 0.2}
    )
    first, second = answer(report | numbers | {"as_written": by_margin})
    assert (
        first
        == "Yes: the mean is +0.090, with interval over 4 seeds [+0.079, +0.100]; p = 0.004 by the t-test."
    )
    assert "the answer changes" in second and "0.200 after Holm's correction" in second
    assert next(answer(by_margin)).startswith("The data do not show it")
    assert "the other way" in next(answer(by_margin | {"ci95": [-0.2, -0.1]}))
    assert "the other way" in next(answer(by_margin | {"direction": "equivalent", "margin": 0.05}))
    assert "the other way" not in next(answer(by_margin | {"direction": "equivalent", "margin": 0.09}))
    assert next(answer(report | numbers | {"verdict": "exploratory"})).startswith("The data suggest so")
    assert (False, f"H3 is not confirmed. {report['gates']['h3']['consequence']}") in list(gates(report))


def test_only_a_change_of_baseline_marks_a_verdict():
    def variant(outcome, *choices):
        return {"outcome": outcome, "changes": dict.fromkeys(choices)}

    steady = [variant("holds"), variant("holds", "baseline"), variant("fails", "baseline", "images")]
    assert by_baseline([*steady, variant("undefined", "baseline")]) == ""
    assert by_baseline([*steady, variant("fails", "baseline")]).endswith("holds against 2 of 3.")


@pytest.mark.parametrize(
    ("verdicts", "words"),
    [
        (["replicated", "replicated", None], "It replicated: all 2 "),
        (["replicated", "undefined"], "It replicated in part"),
        (["differs"], "It did not replicate"),
    ],
)
def test_whether_it_replicated_follows_the_comparison(verdicts, words):
    assert outcome(pd.DataFrame({"verdict": verdicts})).startswith(words)


def read_back(shown):
    return pd.read_csv(io.BytesIO(as_csv(shown)))


def test_tables_say_what_a_condition_lacks_and_what_is_below_resolution(small):
    tables = {name: table(small[1], name) for name in ("table1", "energy_split", "movement")}
    tables["summary"] = pd.read_parquet(small[1] / "results/summary.parquet")
    for name, lacking in (
        ("table1", "probe|delta"),
        ("energy_split", "energy|ratio"),
        ("movement", "movement"),
    ):
        tables[name].loc[0, tables[name].filter(regex=lacking).columns] = np.nan
    tables["movement"].loc[1:, "movement_label_1"] = 3e-9
    shown = {each.name: read_back(each) for each in study_tables(tables)}
    assert shown["table1"]["Δ note"].fillna("").tolist() == ["no probe", "", ""]
    assert shown["energy_split"]["Condition"].tolist() == ["stdpc-mse", "bpc"]
    first_layer = shown["movement"].query("Clamp == 'true class'").set_index("Condition")
    assert first_layer["Layer 1"].dropna().to_dict() == {"stdpc-mse": 3e-9}
    assert first_layer["Layer 1 note"].dropna().to_dict() == {"bpc": "below resolution"}


def test_every_run_is_shown_with_or_without_a_history():
    runs = [{"name": name, "condition": name, "seed": 7, "alpha": None} for name in ("ours", "outside")]
    history = {
        "epoch": [1, 2],
        "loss": [2, 1],
        "validation_accuracy": [0.5, 0.75],
        "gradient_cosine_1": [1, 0.9],
    }
    epochs = histories(runs, {"ours/history": pd.DataFrame(history)})
    record = {key: [] for key in ("reruns", "unchecked", "unrecorded", "before_registration")}
    record |= {
        "imported": ["outside"],
        "devices": {"cuda": ["ours"]},
        "solvers": {"fast": ["ours"]},
    }
    scores = {"ours": {"delta": 0.25}, "outside": {"delta": -0.5}}
    section = runs_section({"runs": runs, "history": record}, scores, epochs)
    scored, trained, distance = (read_back(each) for each in section.blocks if isinstance(each, Table))
    assert scored["Δ"].tolist() == [0.25, -0.5] and distance["Layer 1"].tolist() == [0.9]
    assert trained.iloc[0].tolist() == ["ours", 7, 2, 1, 0.75, "cuda", "fast", "made once"]
    assert trained.iloc[1].dropna().tolist() == ["outside", 7, "imported"]
    assert [ax.lines[0].get_ydata().tolist() for ax in learning_figure(epochs, None).axes] == [
        [2, 1],
        [0.5, 0.75],
    ]
    without = runs_section({"runs": runs, "history": record}, scores, histories(runs, {}))
    assert [each.name for each in without.blocks if isinstance(each, Table | Figure)] == ["runs", "training"]


def test_the_papers_terms_and_conditions_are_explained(small, tmp_path):
    probe = (small[1] / "reports/index.html").read_text(encoding="utf-8")
    for source, terms in (
        (probe, ["bpc", "stdpc-ce", "Energy probe", "Gate", "Clamp", "Δ", "Interval over seeds and images"]),
        (published_page("six-conditions", tmp_path), ["C1", "C2", "C3", "C4", "C5", "C6", "A3 and A5"]),
    ):
        explained = re.findall("<dt>(.*?)</dt>", source)
        assert set(terms) <= set(explained) and len(set(explained)) == len(explained)
        assert re.findall(r"<figcaption.*?>Figure (\d)", source) == ["1", "2", "3"]


def test_a_description_changes_neither_the_plan_nor_a_run():
    before = from_config({"study": "demo"})
    reworded = {name: {"description": "New"} for name in ("stdpc-ce", "stdpc-mse")}
    after = from_config({"study": "demo", "conditions": reworded})
    assert after.descriptions == {"stdpc-ce": "New", "bpc": before.descriptions["bpc"]}
    assert after.plan() == before.plan()
    assert [after.run_files(run) for run in after.runs()] == [before.run_files(run) for run in before.runs()]


def test_a_users_own_study_does_not_mention_the_papers(own):
    _, folder = own
    for text in (page(folder).text, (folder / "reports/tables/tables.md").read_text(encoding="utf-8")):
        prose = re.sub(r"(?s):root.*@page", "", text)
        assert not re.search(r"(?i)\bpaper|author|cacioli|replicat|as written", prose)
    assert "within 0.5 of zero" in page(folder).text and "AURC and AUGRC" in page(folder).text


def test_an_undefined_run_is_never_averaged_away(own):
    _, folder = own
    means = table(folder, "table1").set_index("condition")
    assert means["delta"].isna().to_dict() == {"perfect": True, "a_b": False}
    rows = table(folder, "robustness").query("claim in ['H5', 'H6', 'H10']")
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
    for found, times in ((page(folder), 10), (rendered, 3)):
        assert found.text.count(HOSTILE) == times
        assert not {"script", "em"} & {tag for tag, _ in found.tags}


def test_a_study_without_hypotheses_still_has_a_page(tmp_path):
    analysis = {"order": [], "hypotheses": dict.fromkeys(("h1", "h2", "h3", "h4"))}
    overrides = {"study": "cifar10", "seeds": [6, 7, 8], "analysis": analysis, "temperature": None}
    overrides |= {"evaluation": {"images": 40, "registered_images": 30}, "calibration": {"seeds": [1]}}
    text = page(built(tmp_path, overrides)[1]).text
    assert "Mean Δ is" in text and "Table 1" in text and "Verdicts" not in text and "Robustness" not in text


def test_reports_need_neither_checkpoints_nor_labels(small):
    jobs = JOBS[small[1]]
    assert len({job.receipt for job in jobs}) == len(jobs)
    for job in (job for job in jobs if job.name.startswith("reports/")):
        assert not any(re.search("evaluation|checkpoint", name) for name in job.inputs.values())
