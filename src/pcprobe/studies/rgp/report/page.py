"""The study's report, in Markdown. Every number comes from the tables or the verdicts."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from pcprobe.analysis.claims import Record

#: For each topic: its heading, and how it was measured.
TOPICS = {
    "depth": (
        "Depth",
        "Held-out scores, in units of the training targets' standard deviation, averaged over the problems. "
        "The paper does not describe its data, so these are tests of its claims on other data, by chains of "
        "the length given in the study file. On the bowl, x₁² + x₂², each draw must leave an excess MSE of "
        "2, but an average of chains that chose different projections can leave less.",
    ),
    "terms": (
        "The length L of the output expansion",
        "From the same fits, and from links of known length. L depends on the basis, which the paper leaves "
        "open, and the hidden layers can take over part of a link.",
    ),
    "collapse": (
        "Collapse",
        "Prior draws with ρ = 1 and e = 0. A draw has collapsed when a layer's variance across inputs is "
        "under a thousandth of the first layer's, and exploded when it is over a thousand times that. The "
        "deep GP is the same model with independent layers. Where neither collapses, nothing is decided.",
    ),
    "asymptotics": (
        "KL rate, free energy and concentration",
        "The rate and the free energy are evaluated at fixed hidden layers, with a Gaussian q on the output "
        "coefficients. Concentration is of full posteriors, on a problem that the model can fit (sine) and "
        "one that it cannot (bowl). On the bowl inf 𝔥 is above 1, which no squared Hellinger distance can "
        "exceed, so only the sine tests that bound.",
    ),
    "selection": ("Variable selection", "Three of ten inputs matter, through each of three links."),
    "responses": (
        "Repetition suppression and mismatch",
        "Surprise is −log p(stimulus | past), and belief change is the KL divergence between successive "
        "posteriors. One tone in ten is a deviant; the control has the same tone among ten equally likely "
        "ones. Neither model sees the order of the past, so neither can learn a sequence.",
    ),
    "spectrum": (
        "The eigenvalue spectrum",
        "The leading principal components of each wide layer's response to handwritten digits, with e = 0. "
        "The panels have different vertical scales.",
    ),
    "peers": (
        "Beside other models",
        "The same splits and scaling for all. For AUROC₂, a prediction is correct if its error is below the "
        "median, and its confidence is minus its predictive standard deviation. The synthetic problems have "
        "constant noise, so there is little to rank.",
    ),
}


def _text(value: object) -> str:
    """One line in which Markdown and HTML mean nothing."""
    return re.sub(r"([\\`*_\[\]<>|&#~$!])", r"\\\1", " ".join(str(value).split()))


def _table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [[_text(cell) for cell in row] for row in (header, *rows)]
    lines.insert(1, ["---"] * len(lines[0]))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _checks(claims: list[Record]) -> Iterator[tuple[str, ...]]:
    for claim in claims:
        for position, check in enumerate(claim["checks"]):
            bounds = ((">", check["above"]), ("<", check["below"]))
            yield (
                "" if position else claim["claim"],
                check["what"],
                " and ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None),
                "{:.3g} [{:.3g}, {:.3g}]".format(check["mean"], *check["ci95"]) if check["ci95"] else "",
                check["verdict"],
            )


def _peers(peers: pd.DataFrame, aims: list[Record]) -> Iterator[str]:
    cells = peers.groupby(["problem", "method"], sort=False)[["log_score", "rmse", "coverage", "auroc2"]]
    yield _table(
        ("Problem", "Method", "Log score ± SE", "RMSE", "95% coverage", "AUROC₂"),
        (
            (
                *key,
                f"{t.log_score.mean():.3f} ± {t.log_score.sem():.3f}",
                *t.mean().iloc[1:].map("{:.3f}".format),
            )
            for key, t in cells
        ),
    )
    yield (
        "The aims were the best log score on single-index problems, to be within one paired standard error "
        "of the best on diabetes, and coverage within the study's bounds."
    )
    word = {True: "met", False: "missed", None: "no aim"}
    yield _table(
        ("Problem", "Best peer", "RGP's lead ± SE", "Score", "Coverage"),
        (
            (
                aim["problem"],
                aim["best_peer"],
                f"{aim['lead']:+.3f} ± {aim['standard_error']:.3f}",
                word[aim["score_met"]],
                word[aim["coverage_met"]],
            )
            for aim in aims
        ),
    )


def _convergence(tables: Mapping[str, pd.DataFrame]) -> str:
    fits = {f"depth, {prior} prior": t for prior, t in tables["depth"].groupby("prior")}
    fits |= {name: t[t.ess.notna()] for name, t in tables.items() if "rhat" in t and name != "depth"}
    return _table(
        ("Experiment", "Fits", "With R̂ ≤ 1.05", "Median R̂", "Median ESS", "Median R̂ of σ²", "Median R̂ of L"),
        (
            (
                name,
                len(t),
                (t.rhat <= 1.05).sum(),
                f"{t.rhat.median():.2f}",
                f"{t.ess.median():.0f}",
                f"{t.rhat_noise.median():.2f}",
                f"{t.rhat_terms.median():.2f}",
            )
            for name, t in fits.items()
        ),
    )


def page(tables: Mapping[str, pd.DataFrame], verdicts: Record, settings: Mapping[str, Any]) -> str:
    claims = verdicts["claims"]
    parts = [f"# {_text(settings['title'])}"]
    if settings["notice"]:
        parts.append(f"**{_text(settings['notice'])}**")
    parts += [f"Deviation from the plan: {_text(deviation)}." for deviation in verdicts["deviations"]]
    parts += [
        f"Each check has a 95% t interval over {settings['replicates']} replicates, with no correction for "
        "their number. A claim is supported if all its intervals lie in the claimed range, refuted if one "
        "lies wholly outside it, and otherwise inconclusive. The ranges are this project's reading of the "
        "paper's words. On diabetes the replicates are folds, which share training rows. In "
        "figures, points are means over replicates and bars are the same intervals.",
        "The sine, bump and softplus are links of one random projection of standard normal inputs, and the "
        "bowl is x₁² + x₂². All four have Gaussian noise.",
        _table(("Claim", "Source", "Verdict"), ((c["claim"], c["source"], c["verdict"]) for c in claims)),
        "## Convergence",
        "R̂ and ESS are those of the worst prediction at up to 32 training rows. Where R̂ is high, a verdict "
        "is about what these chains reach, and may not hold for the exact posterior. Short chains can also "
        "agree by all missing a mode, as deep ones do on diabetes. The chains behind the "
        "responses and the spectrum are not diagnosed.",
        _convergence(tables),
    ]
    for topic, (heading, method) in TOPICS.items():
        checks = _checks([claim for claim in claims if claim["topic"] == topic])
        parts += [
            f"## {heading}",
            method,
            _table(("Claim", "Check", "Claimed", "Measured", "Verdict"), checks),
        ]
        if topic == "peers":
            parts += _peers(tables["peers"], verdicts["aims"])
        if topic != "selection":
            parts.append(f"![{heading}](figures/{topic}.png)")
    return "\n\n".join(parts) + "\n"
