"""A registered plan as a document for people, fit to post on a registry such as OSF."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from pcprobe.analysis.wording import question, rule
from pcprobe.confidence.readouts import READOUTS
from pcprobe.pipeline.registration import amendments
from pcprobe.pipeline.study import BaseStudy
from pcprobe.report.writers import TEMPLATES
from pcprobe.studies.probe.study import Study as ProbeStudy


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def plan_document(study: BaseStudy, record: dict[str, Any]) -> str:
    """As Markdown. `record` is the registration of this study's present plan."""
    analysis = study.analysis if isinstance(study, ProbeStudy) else None
    named = {score.readout for score in analysis.scores} if analysis else set()
    return TEMPLATES.get_template("plan.md").render(
        study=study,
        record=record,
        seen=record.get("seen"),
        amendments=amendments(record),
        probe=analysis is not None,
        claims=analysis.claims if analysis else [],
        readouts=[readout for name, readout in READOUTS.items() if name in named],
        question=question,
        rule=rule,
        settings=_flattened(study.plan()),
    )
