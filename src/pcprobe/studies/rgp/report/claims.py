"""Each claim made for the RGP, as checks on the study's tables. Every table is indexed by replicate."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pcprobe.analysis.claims import Record, check, claim

Rules = Mapping[str, Any]
RESOLVED = -20  # log₁₀ of the smallest eigenvalue ratio that a spectrum's fit uses


def diagnosed_fits(table: pd.DataFrame) -> pd.DataFrame:
    """One row for each fit of the RGP behind a table's rows."""
    if "ess" not in table:
        return table.iloc[:0]
    return table[table.ess.notna()].drop_duplicates(["rhat", "ess", "rhat_noise", "rhat_terms"])


def resting_on(table: pd.DataFrame, checked: Record) -> Record:
    """A check decides nothing unless every fit behind these rows converged. None is left out.

    Tables from before fits ran to convergence do not say which did, and keep the verdicts that they had.
    """
    if "converged" not in table:
        return checked
    fits = diagnosed_fits(table)
    failed = int((fits.converged != 1).sum())
    if not failed or checked["verdict"] == "not measured":
        return checked
    what = f"{checked['what']} ({failed} of its {len(fits)} fits did not converge)"
    return checked | {"what": what, "verdict": "inconclusive"}


def _mean(table: pd.DataFrame, column: str, condition: str) -> pd.Series:
    return table.query(condition).groupby("replicate")[column].mean()


def _check(table: pd.DataFrame, column: str, what: str, **claimed: float) -> Record:
    """Of one column's mean in each replicate."""
    return resting_on(table, check(what, table[column], **claimed))


def _line(x: Iterable[float], y: Iterable[float]) -> tuple[float, float]:
    """The slope and R² of a straight line."""
    x, y = np.asarray(x), np.asarray(y)
    return (np.polyfit(x, y, 1)[0], np.corrcoef(x, y)[0, 1] ** 2) if len(x) > 1 else (np.nan, np.nan)


def _decay(table: pd.DataFrame, column: str) -> pd.Series:
    return table.groupby("replicate").apply(lambda t: _line(np.log(t.n), np.log(t[column]))[0])


def _depth(table: pd.DataFrame, rules: Rules) -> Iterator[Record]:
    margin = rules["score_margin"]
    for prior, t in table.groupby("prior"):
        four, one, deep, rest = (
            _mean(t, "log_score", f"depth {c}") for c in ("== 4", "== 1", ">= 6", "!= 4")
        )
        yield claim(
            "depth",
            f"T = 4 predicts best ({prior} prior)",
            resting_on(
                t, check("log score at T = 4, less the mean at other depths", four - rest, above=margin)
            ),
        )
        yield claim(
            "depth",
            f"T = 1 is nearly as good ({prior} prior)",
            resting_on(
                t.query("depth in (1, 4)"),
                check("log score at T = 1, less that at T = 4", one - four, above=-margin),
            ),
        )
        yield claim(
            "depth",
            f"T ≥ 6 is worse ({prior} prior)",
            resting_on(
                t.query("depth == 4 or depth >= 6"),
                check("log score at T = 4, less the mean at T ≥ 6", four - deep, above=margin),
            ),
        )
    deepest = table.query("problem == 'bowl' and depth == depth.max()")
    yield claim(
        "depth",
        "Enough depth approximates any function",
        _check(
            deepest, "excess_mse", "excess MSE on x₁² + x₂² at the greatest depth", below=rules["excess_mse"]
        ),
    )


def _terms(table: pd.DataFrame, planted: pd.DataFrame, rules: Rules) -> Iterator[Record]:
    table = table.eval(
        "large = p_terms_8 + p_terms_9 + p_terms_10\nsmall = p_terms_1 + p_terms_2 + p_terms_3"
    )
    mass = rules["posterior_mass"]
    yield claim(
        "terms",
        "At T = 1 and 4, L concentrates on 8–10",
        _check(table.query("depth in (1, 4)"), "large", "posterior mass on 8–10", above=mass),
    )
    yield claim(
        "terms",
        "At T = 5, L concentrates near 2",
        _check(table.query("depth == 5"), "small", "posterior mass on 1–3", above=mass),
    )
    link = table.groupby(["replicate", "prior", "problem"]).apply(lambda t: t.terms.corr(t.log_score))
    yield claim(
        "terms",
        "Depths with a larger L predict better",
        resting_on(table, check("correlation of mean L with log score, across depths", link, above=0)),
    )
    error = rules["terms_error"]
    checks = (
        _check(
            t, "terms", f"mean L when {count} is planted", above=int(count) - error, below=int(count) + error
        )
        for count, t in planted.groupby("planted")
    )
    yield claim("terms", "A planted L is recovered", *checks, source="ours")


def _collapse(table: pd.DataFrame, rules: Rules) -> Iterator[Record]:
    ratio = rules["collapse_ratio"]
    checks = (
        check(
            f"share collapsed, less {ratio:g} × the deep GP's (width {width}, {mean} mean)",
            _mean(t, "collapsed", "not control") - ratio * _mean(t, "collapsed", "control"),
            below=0,
        )
        for (width, mean), t in table.query("layer == layer.max()").groupby(["width", "mean"])
    )
    yield claim("collapse", "Sharing one GP prevents the collapse of a deep GP", *checks)
    likeness = _mean(table, "likeness", "r1 == r1.min()")
    yield claim(
        "collapse",
        "A small r₁ makes the layers independent",
        check("correlation of neighbouring layers at the smallest r₁", likeness, below=rules["likeness"]),
    )


def _rates(table: pd.DataFrame, rules: Rules) -> Iterator[Record]:
    root_n = {"above": -0.5 - rules["slope_tolerance"], "below": -0.5 + rules["slope_tolerance"]}
    by_outputs = list(table.groupby("outputs"))
    yield claim(
        "asymptotics",
        "The log-likelihood ratio over n tends to −𝔥 (with the factor Q restored)",
        *(check(f"log-log slope of the error, Q = {q}", _decay(t, "error"), **root_n) for q, t in by_outputs),
    )
    printed = _mean(table, "printed_error", "outputs == 3 and n == n.max()")
    yield claim(
        "asymptotics",
        "𝔥 is as printed in equation 14",
        check("error at Q = 3 and the largest n", printed, below=rules["rate_error"]),
    )
    tolerance = rules["gap_tolerance"]
    yield claim(
        "asymptotics",
        "The free energy splits into error, complexity and entropy, and bounds the surprise",
        *(
            check(f"log-log slope of the remainder, Q = {q}", _decay(t, "remainder"), below=0)
            for q, t in by_outputs
        ),
        check("least F + log evidence, for a fixed q", table.groupby("replicate").gap.min(), above=0),
        check("|F + log evidence|, for the posterior", table.posterior_gap, below=tolerance),
    )


def _concentration(table: pd.DataFrame, rules: Rules) -> Iterator[Record]:
    last = list(table.query("n == n.max()").groupby("problem"))
    yield claim(
        "asymptotics",
        "The posterior concentrates where 𝔥 ≤ inf 𝔥 + n^−½",
        *(_check(t, "mass", f"mass at the largest n, {p}", above=rules["concentration"]) for p, t in last),
    )
    yield claim(
        "asymptotics",
        "The predictive's squared Hellinger distance falls to inf 𝔥 or below",
        *(
            resting_on(
                t, check(f"distance − inf 𝔥 − n^−½, {p}", t.hellinger - t.infimum - t.n**-0.5, below=0)
            )
            for p, t in last
        ),
    )


def _selection(table: pd.DataFrame, rules: Rules) -> Iterator[Record]:
    for spike, t in table.groupby("spike"):
        yield claim(
            "selection",
            f"The prior selects the relevant inputs (spike variance {spike:g})",
            _check(t, "auroc2", "inclusion AUROC", above=rules["inclusion_auroc"]),
            _check(t, "accuracy", "accuracy of keeping those over ½", above=rules["selection_accuracy"]),
            source="paper" if spike == 0.1 else "ours",
        )


def _responses(table: pd.DataFrame) -> Iterator[Record]:
    contrasts = {
        "repetition suppression": {
            "first presentation less last": (
                "condition == 'repetition' and presentation == 1",
                "presentation == presentation.max()",
            )
        },
        "a mismatch response": {
            "deviant less standard": ("condition == 'deviant'", "condition == 'standard'"),
            "deviant less equiprobable control": ("condition == 'deviant'", "condition == 'control'"),
        },
    }
    for model, name, source in (
        ("RGP", "The RGP", "paper"),
        ("linear", "Bayesian linear regression", "ours"),
    ):
        t = table[table.model == model]
        for effect, pairs in contrasts.items():
            checks = (
                resting_on(
                    t.query(f"({a}) or ({b})"),
                    check(
                        f"{measure.replace('_', ' ')}: {what}",
                        _mean(t, measure, a) - _mean(t, measure, b),
                        above=0,
                    ),
                )
                for measure in ("surprise", "belief_change")
                for what, (a, b) in pairs.items()
            )
            yield claim("responses", f"{name} shows {effect}", *checks, source=source)


def _spectrum(table: pd.DataFrame, rules: Rules) -> Iterator[Record]:
    def fits(t: pd.DataFrame) -> pd.Series:
        slope, power_law = _line(np.log10(t["rank"]), t.log10_eigenvalue)
        return pd.Series({"slope": slope, "advantage": power_law - _line(t["rank"], t.log10_eigenvalue)[1]})

    tolerance = rules["spectrum_tolerance"]
    for source, t in table[table.log10_eigenvalue > RESOLVED].groupby("source"):
        lines = t.groupby(["replicate", "layer"]).apply(fits)
        yield claim(
            "spectrum",
            f"Eigenvalues fall as 1/n ({source})",
            resting_on(
                t,
                check("log-log slope, over layers", lines.slope, above=-1 - tolerance, below=-1 + tolerance),
            ),
            resting_on(t, check("R² of a power law, less that of an exponential", lines.advantage, above=0)),
            source="ours" if "per-unit" in str(source) else "paper, as an open question",
        )


def _confidence(table: pd.DataFrame) -> Iterator[Record]:
    for name, problems in (
        ("single-index problems", "not in ('bowl', 'diabetes')"),
        ("diabetes", "== 'diabetes'"),
    ):
        yield claim(
            "peers",
            f"The RGP's predictive spread ranks its own errors ({name})",
            _check(table.query(f"method == 'RGP' and problem {problems}"), "auroc2", "AUROC₂", above=0.5),
            source="ours",
        )


def claims(tables: Mapping[str, pd.DataFrame], rules: Rules) -> list[Record]:
    t = {name: table.set_index("replicate") for name, table in tables.items()}
    return [
        *_depth(t["depth"], rules),
        *_terms(t["depth"], t["planted"], rules),
        *_collapse(t["collapse"], rules),
        *_rates(t["rates"], rules),
        *_concentration(t["concentration"], rules),
        *_selection(t["selection"], rules),
        *_responses(t["surprise"]),
        *_spectrum(t["spectrum"], rules),
        *_confidence(t["peers"]),
    ]
