"""Write every table as Markdown."""

from typing import Any

import pandas as pd

from pcprobe.artefacts.job import Work
from pcprobe.page.markdown import markdown


def build(work: Work) -> dict[str, Any]:
    tables = {name: pd.read_parquet(path) for name, path in work.inputs.items()}
    return {"text": markdown(tables, work.settings)}
