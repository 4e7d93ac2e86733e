"""Write every table as Markdown."""

from typing import Any

from pcprobe.artefacts.job import Work
from pcprobe.nodes._tables import input_tables
from pcprobe.page.markdown import markdown


def build(work: Work) -> dict[str, Any]:
    return {"text": markdown(input_tables(work), work.settings)}
