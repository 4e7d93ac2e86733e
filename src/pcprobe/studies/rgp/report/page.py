"""The study's report. Every number comes from the tables or the verdicts."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pcprobe.analysis.claims import Record
from pcprobe.report import claims
from pcprobe.report.document import (
    Block,
    Cell,
    Document,
    Download,
    Figure,
    Number,
    Paper,
    Paragraph,
    Section,
    Summary,
    Table,
)
from pcprobe.report.record import plan_in_words, record_section
from pcprobe.report.runs import by_run, records
from pcprobe.studies.rgp.report.claims import diagnosed_fits
from pcprobe.studies.rgp.report.wording import CAPTIONS, TERMS, TOPICS

Tables = Mapping[str, pd.DataFrame]
PAPER = Paper("Recursive Gaussian Processes and the Bayesian Brain", "our copy has no author, year or link")


def _summary(about: Mapping[str, Any], verdicts: Record) -> Summary:
    papers = [claim for claim in verdicts["claims"] if claim["source"] == "paper"]
    basis = (
        f"This rests on {about['replicates']} replicates, and on priors and thresholds that are ours. "
        "The paper does not describe its data, so this is a test on other data and not a replication. "
        + plan_in_words(verdicts)
    )
    question = "Does the recursive Gaussian process do what has been claimed for it?"
    outcome = f"Its {len(papers)} claims: {claims.tally(papers)}."
    return Summary(question, claims.findings(papers, "verdicts"), basis, PAPER, "A test of", outcome)


def _peers(peers: pd.DataFrame) -> Table:
    measures = {"log_score": "Log score", "rmse": "RMSE", "coverage": "95% coverage", "auroc2": "AUROC₂"}
    rows: list[list[Cell]] = []
    for (problem, method), fits in peers.groupby(["problem", "method"], sort=False):
        means = [Number(fits[name].mean(), sd=fits[name].std()) for name in measures]
        rows.append([str(problem), str(method), *means])
    return Table("peers", "Held-out scores", ["Problem", "Method", *measures.values()], rows, labels=2)


def _aims(aims: list[Record]) -> Table:
    word, rows = {True: "met", False: "missed", None: "no aim"}, []
    for aim in aims:
        lead = [Number(aim["lead"], "+.3f"), Number(aim["standard_error"])]
        rows.append(
            [aim["problem"], aim["best_peer"], *lead, word[aim["score_met"]], word[aim["coverage_met"]]]
        )
    note = (
        "The aims were the best log score on single-index problems, to be within one paired standard error "
        "of the best on diabetes, and coverage within the study's bounds."
    )
    header = ["Problem", "Best other model", "RGP's lead", "Its SE", "Score", "Coverage"]
    return Table("aims", "Our aims for the RGP", header, rows, note)


def _sampled(tables: Tables) -> dict[str, pd.DataFrame]:
    """The fits whose chains were diagnosed, by experiment."""
    experiments = {f"depth, {prior} prior": fits for prior, fits in tables["depth"].groupby("prior")}
    for name, fits in tables.items():
        if "rhat" in fits and name != "depth":
            experiments[name] = diagnosed_fits(fits)
    return experiments


def _convergence(tables: Tables) -> Table:
    forms = {"rhat": ".2f", "ess": ".0f", "rhat_noise": ".2f", "rhat_terms": ".2f"}
    rows: list[list[Cell]] = []
    for name, fits in _sampled(tables).items():
        medians = [Number(fits[column].median(), form) for column, form in forms.items()]
        agreed = (fits[["rhat", "rhat_noise", "rhat_terms"]] <= 1.05).all(axis=1).sum()
        converged = Number(
            fits["converged"].sum() if "converged" in fits else None, ".0f", missing="not recorded"
        )
        rows.append([name, Number(len(fits), "d"), Number(agreed, "d"), converged, *medians])
    note = (
        "R̂ and ESS are those of the worst prediction at up to 32 training rows. A fit has converged if "
        "that, the noise and L each have R̂ ≤ 1.05 and ESS ≥ 400. A check that rests on a fit recorded as not "
        "converged is inconclusive, whatever its interval."
    )
    header = ["Experiment", "Fits", "With every R̂ ≤ 1.05", "Converged", "Median R̂", "Median ESS"]
    return Table(
        "convergence", "Convergence", [*header, "Median R̂ of the noise", "Median R̂ of L"], rows, note
    )


def _topic(topic: str, verdicts: Record, tables: Tables) -> Section:
    heading, method = TOPICS[topic]
    judged = [(claim["claim"], claim) for claim in verdicts["claims"] if claim["topic"] == topic]
    blocks: list[Block] = [
        Paragraph(method),
        claims.checks_table(f"{topic}-checks", f"{heading}: checks", judged),
    ]
    if topic == "peers":
        blocks += [_peers(tables["peers"]), _aims(verdicts["aims"])]
    if topic in CAPTIONS:
        legend = "Points are means over replicates, and bars their 95% t intervals."
        blocks.append(Figure(topic, f"{CAPTIONS[topic]} {legend}"))
    return Section(topic, heading, blocks)


def _replicates(runs: list[Record], history: Record, tables: Tables) -> Section:
    """Where each replicate of each experiment ran, and all that it measured."""
    devices, events = by_run(history["devices"]), records(history)
    rows = [
        [
            run["condition"],
            Number(run["seed"], "d"),
            devices[run["name"]],
            events.get(run["name"], "made once"),
        ]
        for run in runs
    ]
    header = ["Experiment", "Replicate", "Device", "Record"]
    blocks: list[Block] = [Table("runs", "Where each ran", header, rows, labels=2, folded=True)]
    for name, table in tables.items():
        values = table.astype(dict.fromkeys(table.select_dtypes(bool), int)).itertuples(index=False)
        cells = [
            [each if isinstance(each, str) else Number(each, missing="") for each in row] for row in values
        ]
        title = f"Every measurement of each replicate in the experiment “{name}”"
        blocks.append(Download(Table(f"{name}-replicates", title, list(table), cells)))
    return Section("runs", "Every run", blocks)


def document(about: Mapping[str, Any], verdicts: Record, tables: Tables) -> Document:
    rows = [[claim["claim"], claim["source"], claim["verdict"]] for claim in verdicts["claims"]]
    overview: list[Block] = [
        Paragraph(claims.rule(about["replicates"], "replicates")),
        Table("claims", "Every claim", ["Claim", "Whose", "Verdict"], rows),
        _convergence(tables),
    ]
    sections = [
        Section("summary", "Summary", [_summary(about, verdicts)]),
        Section("verdicts", "Verdicts", overview),
        *(_topic(topic, verdicts, tables) for topic in TOPICS),
        _replicates(about["runs"], verdicts["history"], tables),
        record_section(verdicts, verdicts["provenance"]),
    ]
    return Document(about["title"], about["study"], about["notice"], sections, TERMS, verdicts["deviations"])
