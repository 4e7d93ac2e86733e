"""Held-out performance and the posterior of L, by depth."""

from itertools import product
from typing import Any

import pandas as pd

from pcprobe.studies.rgp.experiments.fitting import describe, fit, score
from pcprobe.studies.rgp.experiments.problems import split


def run(
    replicate: int,
    *,
    problems: list[str],
    rows: int,
    test_rows: int,
    priors: dict[str, dict[str, Any]],
    estimator: dict[str, Any],
) -> pd.DataFrame:
    table = []
    for problem, (name, prior) in product(problems, sorted(priors.items())):
        data = split(problem, replicate, rows, test_rows)
        for depth in prior["depths"]:
            rho = prior["rho"] * (depth + 1 if prior.get("rho_per_layer") else 1)
            settings = {"depth": depth, "rho": rho, "slope_scale": prior["slope_scale"]}
            model = fit(estimator | settings, data.x, data.y, replicate)
            scores = score(model.predictive(data.x_test), data)
            table.append({"problem": problem, "prior": name, "depth": depth, **scores, **describe(model)})
    return pd.DataFrame(table)
