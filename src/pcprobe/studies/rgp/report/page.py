"""The study's report. Every number comes from the tables or the verdicts."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pcprobe.analysis.claims import Record
from pcprobe.report.claims import claim_card
from pcprobe.report.document import Block, Bullets, Document, Figure, Paragraph, Section, Table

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


def _peers(peers: pd.DataFrame) -> Table:
    rows = []
    for (problem, method), fits in peers.groupby(["problem", "method"], sort=False):
        score = f"{fits['log_score'].mean():.3f} ± {fits['log_score'].sem():.3f}"
        means = [f"{fits[name].mean():.3f}" for name in ("rmse", "coverage", "auroc2")]
        rows.append([str(problem), str(method), score, *means])
    header = ["Problem", "Method", "Log score ± SE", "RMSE", "95% coverage", "AUROC₂"]
    return Table("Scores", "", header, rows, labels=2)


def _aims(aims: list[Record]) -> Table:
    word, rows = {True: "met", False: "missed", None: "no aim"}, []
    for aim in aims:
        lead = f"{aim['lead']:+.3f} ± {aim['standard_error']:.3f}"
        rows.append(
            [aim["problem"], aim["best_peer"], lead, word[aim["score_met"]], word[aim["coverage_met"]]]
        )
    note = (
        "The aims were the best log score on single-index problems, to be within one paired standard error "
        "of the best on diabetes, and coverage within the study's bounds."
    )
    return Table(
        "Aims", note, ["Problem", "Best peer", "RGP's lead ± SE", "Score", "Coverage"], rows, labels=2
    )


def _convergence(tables: Mapping[str, pd.DataFrame]) -> Table:
    experiments = {f"depth, {prior} prior": fits for prior, fits in tables["depth"].groupby("prior")}
    for name, fits in tables.items():
        if "rhat" in fits and name != "depth":
            experiments[name] = fits[fits["ess"].notna()]
    forms, rows = {"rhat": ".2f", "ess": ".0f", "rhat_noise": ".2f", "rhat_terms": ".2f"}, []
    for name, fits in experiments.items():
        medians = [format(fits[column].median(), form) for column, form in forms.items()]
        rows.append([name, str(len(fits)), str((fits["rhat"] <= 1.05).sum()), *medians])
    note = (
        "R̂ and ESS are those of the worst prediction at up to 32 training rows. Where R̂ is high, a verdict "
        "is about what these chains reach, and may not hold for the exact posterior. Short chains can also "
        "agree by all missing a mode, as deep ones do on diabetes. The chains behind the "
        "responses and the spectrum are not diagnosed."
    )
    header = ["Experiment", "Fits", "With R̂ ≤ 1.05", "Median R̂", "Median ESS", "Median R̂ of σ²"]
    return Table("Convergence", note, [*header, "Median R̂ of L"], rows)


def document(about: Mapping[str, Any], verdicts: Record, tables: Mapping[str, pd.DataFrame]) -> Document:
    claims = verdicts["claims"]
    rule = (
        f"Each check has a 95% t interval over {about['replicates']} replicates, with no correction for "
        "their number. A claim is supported if all its intervals lie in the claimed range, refuted if one "
        "lies wholly outside it, and otherwise inconclusive. The ranges are this project's reading of the "
        "paper's words. On diabetes the replicates are folds, which share training rows. In "
        "figures, points are means over replicates and bars are the same intervals. "
        "The sine, bump and softplus are links of one random projection of standard normal inputs, and the "
        "bowl is x₁² + x₂². All four have Gaussian noise."
    )
    rows = [[claim["claim"], claim["source"], claim["verdict"]] for claim in claims]
    blocks: list[Block] = [Table("Claims", rule, ["Claim", "Source", "Verdict"], rows, labels=3)]
    blocks += [_convergence(tables), Bullets("Deviations from the plan", verdicts["deviations"])]
    sections = [Section("verdicts", "Verdicts", blocks)]
    for topic, (heading, method) in TOPICS.items():
        blocks = [Paragraph(method), *(claim_card(claim) for claim in claims if claim["topic"] == topic)]
        if topic == "peers":
            blocks += [_peers(tables["peers"]), _aims(verdicts["aims"])]
        if topic != "selection":
            blocks.append(Figure(topic, heading))
        sections.append(Section(topic, heading, blocks))
    return Document(about["title"], about["study"], about["notice"], sections, verdicts["deviations"])
