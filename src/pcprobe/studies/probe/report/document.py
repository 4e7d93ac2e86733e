"""The page of a probe study."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pcprobe.report.render import render
from pcprobe.studies.probe.report.robustness import every_variant, one_at_a_time, overview
from pcprobe.studies.probe.report.tables import definitions, study_sheets
from pcprobe.studies.probe.report.verdicts import Report, cards, share_card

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


def document(
    about: Mapping[str, Any],
    reports: Mapping[str, Report],
    tables: Mapping[str, pd.DataFrame],
    images: Mapping[str, bytes],
) -> str:
    table = tables.get("robustness")
    return render(
        images,
        CAPTIONS,
        tables.get("comparison"),
        about=about,
        paper="Cross-Entropy Is Load-Bearing",
        definitions=definitions(about["evaluation"]),
        cards=cards(reports, about["significance"], table) + share_card(table),
        sheets=study_sheets(tables),
        figure_after={"table1": "figure1", "table2": "figure2", "table4": "figure3"},
        provenance=next((report.get("provenance") for report in reports.values()), None),
        robustness=None if table is None else (overview(table), one_at_a_time(table), every_variant(table)),
    )
