"""The paper's figures beside ours, and the rule for "replicated". docs/reports.md gives its reasons."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from pcprobe.analysis.statistics import describe

Row = dict[str, Any]
LEVEL = 0.95
ESTIMATES = ("mean", "min", "max")
COLUMNS = {
    **dict.fromkeys(("group", "section", "label", "rule", "printed", "ours_text", "verdict"), "string"),
    **dict.fromkeys(("published", "ours", "low", "high", "expected_low", "expected_high", "seeds"), float),
    "beyond_limit": bool,
}


def by_seed(table: pd.DataFrame, by: str) -> dict[str, dict[str, dict]]:
    """Group → column → seed → value, with a number as its group's name in `%g` form."""
    return {
        key if isinstance(key, str) else f"{key:g}": group.set_index("seed").to_dict()
        for key, group in table.groupby(by)
    }


def _find(results: Any, path: str) -> Any:
    """What is at `a/b/c` in nested results, or None."""
    for key in path.split("/"):
        if isinstance(results, list):
            results = {str(index): item for index, item in enumerate(results)}
        results = results.get(key) if isinstance(results, Mapping) else None
    return results


def printed_range(printed: str) -> tuple[float, float]:
    """The values that round to a printed figure, such as `0.842`, `78.5%` or `77.9% to 78.1%`."""
    ends = []
    for text in printed.split(" to "):
        value = Decimal(text.replace("%", "e-2"))
        half = Decimal(5).scaleb(int(value.as_tuple().exponent) - 1)
        ends += [float(value - half), float(value + half)]
    return min(ends), max(ends)


def _per_seed(results: Mapping[str, Any], figure: Row) -> np.ndarray:
    """Values whose mean is (`of` − `minus`) / `over`, and whose spread gives its error.

    A ratio of means is linearised about its estimate, which is the delta method.
    """
    found = {key: _find(results, figure[key]) for key in ("of", "minus", "over") if key in figure}
    if not all(found.values()):
        return np.empty(0)
    terms = pd.DataFrame(found, dtype=float)
    values = (terms["of"] - terms.get("minus", 0)).to_numpy()
    if "over" not in terms:
        return values
    over = terms["over"].to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = values.mean() / over.mean()
        return ratio + (values - ratio * over) / over.mean()


def expected_range(values: np.ndarray, theirs: int, extreme: bool) -> tuple[float, float]:
    """Where the mean of `theirs` further seeds should fall; or, for an extreme, every one of them."""
    tail, averaged = ((1 - LEVEL) / 2 / theirs, 1) if extreme else ((1 - LEVEL) / 2, theirs)
    error = values.std(ddof=1) * np.sqrt(1 / len(values) + 1 / averaged)
    half = stats.t.isf(tail, len(values) - 1) * error
    return values.mean() - half, values.mean() + half


def _estimate(values: np.ndarray, figure: Row) -> tuple[Row, bool | None]:
    low, high = printed_range(figure["value"])
    row: Row = {"published": (low + high) / 2, "seeds": len(values)}
    if not len(values):
        return row | {"ours_text": "not in this study"}, None
    if not np.isfinite(values).all():
        return row, None
    rule = figure["rule"]
    row["ours"] = getattr(values, rule)()
    if len(values) < 2:
        return row, None
    if rule == "mean":
        row["low"], row["high"] = describe(values)["ci95"]
    row["expected_low"], row["expected_high"] = expected_range(values, figure["seeds"], rule != "mean")
    row["beyond_limit"] = round(abs(row["ours"] - row["published"]), 12) > figure.get("limit", np.inf)
    return row, low <= row["expected_high"] and high >= row["expected_low"]


def _single(ours: Any, printed: str) -> tuple[Row, bool | None]:
    """A verdict, a choice or a test statistic: there is one for the study, not one per seed."""
    if ours is None or ours == "undefined":
        return {}, None
    if isinstance(ours, bool | str):
        text = ("passed" if ours else "failed") if isinstance(ours, bool) else ours.replace("_", " ")
        return {"ours_text": text}, text == printed
    if printed.startswith("<"):
        return {"ours": ours}, None
    published = sum(printed_range(printed)) / 2
    return {"ours": ours, "published": published}, bool(np.isclose(ours, published, rtol=1e-9, atol=0))


def _row(results: Mapping[str, Any], figure: Row, judged: bool) -> Row:
    rule = figure["rule"]
    if rule in ESTIMATES:
        row, agrees = _estimate(_per_seed(results, figure), figure)
    elif rule in ("positive", "negative"):
        values = _per_seed(results, figure)
        has_sign = values > 0 if rule == "positive" else values < 0
        defined = len(values) and np.isfinite(values).all()
        row = {"ours_text": f"{has_sign.sum()} of {len(values)}"} if defined else {}
        agrees = None
    elif rule == "sd":
        values = _per_seed(results, figure)
        row, agrees = _single(values.std(ddof=1) if len(values) > 1 else None, figure["value"])
    else:
        row, agrees = _single(_find(results, figure["of"]), figure["value"])
    verdict = "undefined" if agrees is None else "replicated" if agrees else "differs"
    return row | {
        "verdict": verdict if judged and rule in (*ESTIMATES, "same") else None,
        "beyond_limit": judged and row.get("beyond_limit", False),
    }


def compare(results: Mapping[str, Any], paper: Mapping[str, Any], judged: bool) -> pd.DataFrame:
    """A row per published figure. Unless `judged`, the study is not the paper's and gets no verdicts."""
    rows = []
    for group in paper["groups"]:
        for entry in group["figures"]:
            figure = {"rule": "mean", "seeds": paper["seeds"]} | group | entry
            names = {"group": group["title"], "printed": figure["value"]}
            names |= {key: figure[key] for key in ("section", "label", "rule")}
            rows.append(names | _row(results, figure, judged))
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
