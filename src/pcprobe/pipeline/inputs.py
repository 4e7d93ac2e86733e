"""Reading a job's inputs by their kind."""

import pandas as pd

from pcprobe.pipeline.job import Work


def input_tables(work: Work) -> dict[str, pd.DataFrame]:
    return {name: pd.read_parquet(path) for name, path in work.inputs.items() if path.suffix == ".parquet"}


def input_figures(work: Work) -> dict[str, bytes]:
    """By the names of their files."""
    return {path.name: path.read_bytes() for path in work.inputs.values() if path.suffix in (".png", ".pdf")}
