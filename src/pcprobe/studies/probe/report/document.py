"""What a probe study's report says, and in what order."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pcprobe.report.comparison import comparison_section
from pcprobe.report.document import Block, Document, Figure, Paragraph, Section
from pcprobe.report.record import record_section
from pcprobe.studies.probe.report.robustness import every_variant, one_at_a_time, overview
from pcprobe.studies.probe.report.tables import definitions, study_tables
from pcprobe.studies.probe.report.verdicts import Report, cards, share_card

FIGURE_AFTER = {"table1": "figure1", "table2": "figure2", "table4": "figure3"}
CAPTIONS = {
    "figure1": "Figure 1. Δ in each condition. A point is a seed, "
    "lines join the runs of a seed, and bars are means.",
    "figure2": "Figure 2. The size of the logits. A point is a seed, and bars are means.",
    "figure3": "Figure 3 (post hoc). Softmax AUROC₂ as the logits are divided "
    "by a temperature, against the probe's.",
    "specification_curve": "Specification curve (post hoc). Each panel sorts one claim's estimates, "
    "and the marks below show the choices behind each. A triangle is a share beyond the axis.",
    "curves": "ROC (above) and risk–coverage curves (below) for the first seed, on the registered images. "
    "Each readout is scored on its own predictions.",
}


def _figure(name: str) -> Figure:
    return Figure(name, CAPTIONS[name])


def tables_document(about: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Document:
    """The part of the report that needs only the tables."""
    results: list[Block] = [Paragraph(definitions(about["evaluation"]))]
    for name, table in study_tables(tables).items():
        results.append(table)
        if name in FIGURE_AFTER:
            results.append(_figure(FIGURE_AFTER[name]))
    sections = [Section("results", "Tables and figures", results)]
    if "comparison" in tables:
        sections.append(comparison_section(tables["comparison"], "Cross-Entropy Is Load-Bearing"))
    if (variants := tables.get("robustness")) is not None:
        words = (
            "These analyses are no part of the plan, and change no verdict. They show what a claim rests on."
        )
        blocks: list[Block] = [Paragraph(words), overview(variants), _figure("specification_curve")]
        blocks += one_at_a_time(variants) + every_variant(variants)
        sections.append(Section("robustness", "Robustness (post hoc)", blocks))
    sections.append(Section("roc", "ROC and risk–coverage curves", [_figure("curves")]))
    return Document(about["title"], about["study"], about["notice"], sections)


def whole_document(
    about: Mapping[str, Any], reports: Mapping[str, Report], tables: Mapping[str, pd.DataFrame]
) -> Document:
    document, variants = tables_document(about, tables), tables.get("robustness")
    provenance = next((report.get("provenance") for report in reports.values()), None)
    sections = [*document.sections, record_section(about, provenance)]
    if verdicts := cards(reports, about["significance"], variants) + share_card(variants):
        sections.insert(0, Section("verdicts", "Verdicts", verdicts))
    return document._replace(sections=sections, deviations=about["deviations"])
