"""The self-contained page: no scripts, and nothing fetched."""

import base64
from collections.abc import Mapping
from typing import Any

import pandas as pd
from jinja2 import Environment, StrictUndefined

from pcprobe.page.comparison import comparison_in_words, comparison_sheets
from pcprobe.page.robustness import every_variant, one_at_a_time, overview
from pcprobe.page.tables import definitions, study_sheets
from pcprobe.page.template import STYLE, TEMPLATE
from pcprobe.page.verdicts import Report, cards, share_card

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
    robustness, comparison = tables.get("robustness"), tables.get("comparison")
    values: dict[str, Any] = {
        "about": about,
        "style": STYLE,
        "definitions": definitions(about["evaluation"]),
        "cards": cards(reports, about["significance"], robustness) + share_card(robustness),
        "sheets": study_sheets(tables),
        "figures": {name: (base64.b64encode(png).decode(), CAPTIONS[name]) for name, png in images.items()},
        "provenance": next((report.get("provenance") for report in reports.values()), None),
        "robustness": None,
        "comparison": None,
    }
    if robustness is not None:
        values["robustness"] = (overview(robustness), one_at_a_time(robustness), every_variant(robustness))
    if comparison is not None:
        values["comparison"] = (comparison_in_words(comparison), comparison_sheets(comparison))
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(TEMPLATE).render(values)
