"""One replicate of one of the RGP study's experiments."""

from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from pcprobe.files import digest
from pcprobe.pipeline.job import Work
from pcprobe.witness import Witness, numeric_columns, trial

COSTLY = True
SMALL = {"rows": 12, "test_rows": 8, "draws": 3, "datasets": 2, "deep_gp_steps": 3, "gp_restarts": 0}
SMALL |= {"log2_points": 7, "repetitions": 2}
SHORT = {"n_chains": 2, "n_warmup": 4, "n_draws": 4, "thin": 1, "n_steps": 3, "max_sweeps": None}
SHORTER = SHORT | {"n_warmup": 2, "n_steps": 1, "max_sweeps": 6}
"""Chains amplify rounding errors, so only their first few transitions can be compared between machines."""


def warm_up() -> None:
    """Load scikit-learn, ArviZ and Numba once, for all the jobs of a Snakemake call."""
    import_module("pcprobe.studies.rgp.experiments.fitting")


def _table(experiment: str, **settings: Any) -> Any:
    return import_module(f"pcprobe.studies.rgp.experiments.{experiment}").run(**settings)


def _weights(table: pd.DataFrame) -> str:
    """By this the ledger tells whether a rerun is the same."""
    return digest(table.to_csv())


def weights_of_file(path: Path) -> str:
    return _weights(pd.read_parquet(path))


def build(work: Work) -> dict[str, Any]:
    table = _table(**work.settings)
    work.facts["weights"] = _weights(table)
    return {"table": table}


def witness(settings: dict[str, Any]) -> Witness:
    small: dict[str, Any] = {key: SMALL.get(key, value) for key, value in settings.items()}
    if "sizes" in small:
        small["sizes"] = [8, 12]
    for key in ("estimator", "per_unit"):
        if estimator := small.get(key):
            small[key] = estimator | (SHORTER if estimator["sampler"] == "tempered" else SHORT)
    # R̂ ranks distances from the median, and rounding decides the tie between the middle two of so few draws.
    table = _table(**small).filter(regex="^(?!rhat)")
    if settings["experiment"] == "surprise" and settings["estimator"]["sampler"] != "tempered":
        # With one input, rounding picks the sign of these samplers' start, so machines differ a little.
        return {"short chains": trial(numeric_columns(table.drop(columns="ess")), 0.2, floor=1e-3)}
    return {"short chains": trial(numeric_columns(table), 1e-4, floor=1e-3)}
