"""Sheets, cards and figures as one self-contained page: no scripts, and nothing fetched."""

import base64
from collections.abc import Mapping
from typing import Any

import pandas as pd
from jinja2 import Environment, StrictUndefined

from pcprobe.report.comparison import comparison_in_words, comparison_sheets
from pcprobe.report.template import STYLE, TEMPLATE


def render(
    images: Mapping[str, bytes], captions: Mapping[str, str], comparison: pd.DataFrame | None, **values: Any
) -> str:
    """`values` are the template's other variables."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(TEMPLATE).render(
        values,
        style=STYLE,
        figures={name: (base64.b64encode(png).decode(), captions[name]) for name, png in images.items()},
        comparison=None
        if comparison is None
        else (comparison_in_words(comparison), comparison_sheets(comparison)),
    )
