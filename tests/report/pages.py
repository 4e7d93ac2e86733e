"""Pages for tests to read, made by the real nodes."""

import json
from html.parser import HTMLParser
from pathlib import Path

from report.synthetic import job_of

from pcprobe.files import read_json
from pcprobe.pipeline.bundle import open_bundle
from pcprobe.pipeline.code import node_named
from pcprobe.pipeline.job import Work, work_for
from pcprobe.pipeline.review import review, review_settings
from pcprobe.studies.loading import from_config

HOSTILE = r"<script>alert(1)</script> $\frac$ | *a* [b](c) &amp; {{ 7 * 7 }}"
PUBLISHED = Path(__file__).parents[2] / "reports/published"


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def departed_page(study, folder, scratch):
    """The study's page, had it dropped a seed and rerun another."""
    work = work_for(job_of(study, folder, "render_page"), folder)
    found = read_json(work.inputs["review"]) | {"deviations": ["seeds: dropped [9]"]}
    found["history"]["reruns"] = [{"run": "runs/bpc/seed-6", "reason": HOSTILE, "weights_changed": True}]
    work.inputs["review"] = scratch / "review.json"
    work.inputs["review"].write_text(json.dumps(found))
    return node_named("render_page").build(work)["page"]


def published_page(name, scratch):
    """The page of `six-conditions` or `rgp`, as today's code makes it from the bundle's files."""
    home, bundle, study = PUBLISHED / name, open_bundle(PUBLISHED / name), from_config({"study": name})
    settings = study.label() | {"title": study.title, "runs": [run._asdict() for run in study.runs()]}
    if name == "rgp":
        node, tables, verdicts = "rgp_report", home.glob("*.parquet"), "verdicts.json"
        settings["replicates"] = len(study.replicates)
        inputs = {}
    else:
        node, tables, verdicts = "six_report", home.glob("tables/*.parquet"), "predictions.json"
        settings |= {"images": 1280, "source": "cifar10", "descriptions": study.descriptions}
        inputs = {f"{run.name}/history": home / run.name / "history.parquet" for run in study.runs()}
    inputs |= {path.stem: path for path in tables} | {path.name: path for path in home.glob("figures/*.p*")}
    inputs["verdicts"] = scratch / verdicts
    found = read_json(home / verdicts) | review(bundle.folder, **review_settings(bundle.study))
    inputs["verdicts"].write_text(json.dumps(found))
    return node_named(node).build(Work(node, settings, inputs))["page"]
