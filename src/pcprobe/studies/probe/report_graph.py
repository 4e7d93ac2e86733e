"""The jobs after the tests: tables, figures, robustness, the comparison with the paper, and the page."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from pcprobe.files import digest
from pcprobe.pipeline.job import Job
from pcprobe.studies.networks.study import SUMMARY, per_run
from pcprobe.studies.probe.graph import SELECTION, SWEEP, TEMPERATURE, listed
from pcprobe.studies.probe.study import Study

PUBLISHED = Path(__file__).with_name("published.yaml")
BOOTSTRAP = {"resamples": 2000, "seed": 0}
MOST_CURVES = 6
"""Conditions whose ROC curves are drawn."""


@cache
def published(path: Path = PUBLISHED) -> dict[str, Any]:
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def fingerprints(study: Study) -> dict[str, str]:
    """Hashes of what the study asks (`design`), and of its whole plan but for the seeds (`protocol`)."""
    plan = study.plan()
    return {
        "design": digest([plan.get(key) for key in ("conditions", "analysis", "temperature")]),
        "protocol": digest({key: value for key, value in plan.items() if key != "seeds"}),
    }


def condition_order(study: Study) -> list[str]:
    """References first, then the condition that the ablation matches: the paper's order, from the plan."""
    references = {hypothesis.reference for hypothesis in study.analysis.hypotheses.values()}
    match = study.temperature.match if study.temperature else None
    return sorted(study.conditions, key=lambda name: (name not in references, name != match, name))


def table_files(*names: str) -> dict[str, str]:
    return {name: f"reports/tables/{name}.parquet" for name in names}


def _figure(node: str, name: str, inputs: dict[str, str], settings: dict[str, Any]) -> Job:
    outputs = {kind: f"reports/figures/{name}.{kind}" for kind in ("png", "pdf")}
    return Job(node, outputs, inputs, settings, replay="never")


def _table_jobs(study: Study, tests: dict[str, str]) -> list[Job]:
    label, ablation, runs = study.label(), study.temperature, study.main_runs()
    inputs, names = {"summary": SUMMARY}, ["table1", "table2", "energy_split", "movement"]
    if ablation:
        inputs["temperature"] = TEMPERATURE
        names += ["table3", "table4"]
    if study.calibration:
        inputs |= {"sweep": SWEEP, "selection": SELECTION}
        names.append("calibration")
    found = [Job("tabulate", table_files(*names), inputs, label | {"conditions": condition_order(study)})]
    if tests or ablation:
        settings = label | listed(study, runs) | {"analysis": study.analysis.plain(), "bootstrap": BOOTSTRAP}
        settings["clamps"] = study.clamps
        settings["temperature"] = [ablation.condition, ablation.match] if ablation else None
        per_image = per_run(runs, "readouts") | per_run(runs, "movement")
        found.append(Job("robustness", table_files("robustness"), per_image, settings))
    paper, ours = published(), fingerprints(study)
    if ours["design"] == paper["design"] and study.calibration:
        judged = ours["protocol"] == paper["protocol"] and len(study.seeds) >= paper["seeds"]
        settings = label | {"paper": paper, "judged": judged}
        found.append(Job("compare", table_files("comparison"), inputs | tests, settings))
    return found


def _figure_jobs(study: Study, tables: dict[str, str]) -> list[Job]:
    label, order = study.label(), condition_order(study)
    found = [
        _figure(node, name, {"summary": SUMMARY}, label | {"conditions": order})
        for node, name in (("draw_gap", "figure1"), ("draw_logit_norms", "figure2"))
    ]
    if study.temperature:
        settings = label | {"condition": study.temperature.condition}
        found.append(_figure("draw_temperature", "figure3", table_files("table3", "table4"), settings))
    if "robustness" in tables:
        found.append(_figure("draw_robustness", "specification_curve", table_files("robustness"), label))
    runs = [study.main_runs(name)[0] for name in order[:MOST_CURVES]]
    return [
        *found,
        _figure("draw_curves", "curves", per_run(runs, "readouts"), label | listed(study, runs)),
    ]


def report_jobs(study: Study, context: dict[str, Any]) -> list[Job]:
    """`context` is what every hypothesis report carries: the label, plan, deviations and history."""
    tests = {name: f"reports/{name}.json" for name in study.analysis.order}
    found = _table_jobs(study, tests)
    tables = {key: name for job in found for key, name in job.outputs.items()}
    figures = _figure_jobs(study, tables)
    images = {Path(job.name).stem: job.name for job in figures}
    about = study.label() | {"title": study.title, "evaluation": study.evaluation.plain()}
    page = about | context | {"order": list(tests), "significance": study.analysis.significance}
    return [
        *found,
        Job("render_tables", {"text": "reports/tables/tables.md"}, tables, about),
        *figures,
        Job("render_page", {"page": "reports/index.html"}, tests | tables | images, page, replay="never"),
    ]
