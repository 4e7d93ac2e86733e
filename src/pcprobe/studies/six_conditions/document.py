"""What the report on the six conditions says, and in what order."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pcprobe.analysis.claims import Record
from pcprobe.report import claims
from pcprobe.report.comparison import comparison_section, outcome
from pcprobe.report.document import (
    Block,
    Card,
    Document,
    Figure,
    Finding,
    Paper,
    Paragraph,
    Section,
    Summary,
    Term,
)
from pcprobe.report.record import plan_in_words, record_section
from pcprobe.report.runs import histories, runs_section
from pcprobe.report.terms import QUESTION, data_name, network_terms
from pcprobe.report.text import interval, number
from pcprobe.studies.six_conditions.tables import study_tables

Tables = Mapping[str, pd.DataFrame]
PAPER = Paper(
    "K-Way Energy Probes for Metacognition Reduce to Softmax in Discriminative Predictive Coding Networks",
    "Cacioli, 2026",
    [("its code", "https://github.com/synthiumjp/ima")],
)
FIGURE_AFTER = {
    "c1": Figure(
        "figure1",
        "Figure 1. Both readouts as C1 trains, and any C4's softmax. Thick lines are means of the seeds.",
    ),
    "c5": Figure(
        "figure2", "Figure 2. C5's probe as noise is added to its settling. Softmax does not settle."
    ),
}
LAST_FIGURE = Figure("figure3", "Figure 3. Δ in each final network. A point is a seed, and bars are means.")
SECOND = "No network of its own: a look at what settling does inside C1's."
TERMS = (
    Term("σ", "The size of the random noise that is added at each step of settling (Langevin dynamics)."),
    Term("MCPC", "Monte Carlo PC: training on the average of several noisy states, not on the last alone."),
    Term(
        "Post hoc decoder",
        "Top-down layers fitted to a network after its training, so that it has an energy to probe.",
    ),
    Term("Cross-entropy", "The usual training loss of a classifier: −log of the probability of a class."),
    Term(
        "A3 and A5",
        "Two of the five assumptions in the paper's argument: that settling hardly moves the latents, and "
        "that the true class predicts the top hidden layer far better than the other classes do.",
        "A3|A5",
    ),
    Term(
        "Decomposition",
        "The paper's account of the probe: its energy margin is the log-softmax margin (the difference of "
        "two classes' log probabilities), plus a residual that says nothing about being right.",
        "decomposition|log-softmax margin",
    ),
    Term("R²", "The share of the variance that a straight line explains."),
)


def _seeds(readings: pd.DataFrame) -> str:
    """Such as `3`, or `6 to 17` where conditions differ."""
    counts = readings.groupby("condition")["seed"].nunique()
    return " to ".join(map(str, sorted({counts.min(), counts.max()})))


def _summary(about: Mapping[str, Any], judged: list[Record], tables: Tables) -> Summary:
    readings, said = tables["readings"], outcome(tables["comparison"])
    final = readings[readings["final"] & readings["as_run"] & (readings["sigma"] == 0)]
    gaps = final.dropna(subset="probe_accuracy").groupby("experiment")["delta"].mean(skipna=False)
    listed = [f"{number(gap, '+.3f')} in {name}" for name, gap in gaps.items()]
    predictions = [claim for claim in judged if claim["source"] == "paper"]
    premises = [claim for claim in judged if claim["source"] != "paper"]
    data = data_name(about["source"])
    tallies = f"The paper's predictions: {claims.tally(predictions)}."
    if premises:
        tallies += f" Their premises: {claims.tally(premises)}."
    basis = (
        f"{tallies} This rests on {_seeds(readings)} seeds of each condition, {about['images']:,} images "
        f"of {data}, and thresholds that are ours, since the paper has none. {plan_in_words(about)}"
    )
    relation = "A replication of" if said else "A smaller or altered version of the study in"
    found = [
        Finding("measured", f"Mean Δ is {', '.join(listed)}.", "results"),
        *claims.findings(judged, "verdicts"),
    ]
    return Summary(QUESTION, found, basis, PAPER, relation, said or "It is not judged as a replication.")


def _check_in_words(check: Record) -> str:
    if check["mean"] is None:
        return f"{check['what']}: not measured."
    low, high = check["ci95"]
    found = f"{number(check['mean'])}, with interval over seeds {interval(low, high)}"
    return f"{check['what']}: {found}. Claimed {claims.claimed_range(check)}: {check['verdict']}."


def _verdicts(judged: list[Record], seeds: str) -> Section:
    blocks: list[Block] = [Paragraph(claims.rule(seeds, "seeds"))]
    for n, claim in enumerate(judged, 1):
        role = "the paper's prediction" if claim["source"] == "paper" else "a premise of its argument"
        checks = [_check_in_words(check) for check in claim["checks"]]
        blocks.append(Card(f"claim{n}", claim["topic"], role, claim["verdict"], claim["claim"], checks))
    checks_table = claims.checks_table("checks", "Every check", [(claim["topic"], claim) for claim in judged])
    return Section("verdicts", "Verdicts", [*blocks, checks_table._replace(folded=True)])


def _results(tables: Tables, images: int) -> Section:
    words = (
        "As in the paper's scripts, softmax's confidence is its largest probability, except in C5 and C6, "
        "where it is taken by margin. The paper's text describes the margin for all. Tables give the mean "
        f"and SD over seeds, on the first {images:,} test images."
    )
    blocks: list[Block] = [Paragraph(words)]
    for table in study_tables(tables):
        blocks.append(table)
        if table.name in FIGURE_AFTER:
            blocks.append(FIGURE_AFTER[table.name])
    return Section("results", "Tables and figures", [*blocks, LAST_FIGURE])


def document(about: Mapping[str, Any], verdicts: Record, tables: Tables) -> Document:
    readings, judged = tables["readings"], verdicts["claims"]
    descriptions = {name.upper(): text for name, text in about["descriptions"].items()}
    if len(tables["settling"]):
        descriptions["C2"] = SECOND
    remark = "The paper has one seed, so each of its figures is compared with the spread of single seeds."
    final = readings[readings["reading"] == readings["condition"]].set_index(["condition", "seed"])
    scores = {run["name"]: final.loc[run["condition"], run["seed"]].to_dict() for run in about["runs"]}
    sections = [
        Section("summary", "Summary", [_summary(about, judged, tables)]),
        _verdicts(judged, _seeds(readings)),
        _results(tables, about["images"]),
        comparison_section(tables["comparison"], remark, limit=0.015),
        runs_section(about, scores, histories(about["runs"], tables)),
        record_section(about, verdicts["provenance"]),
    ]
    # Here “post hoc” is only ever said of the decoder.
    terms = [term for term in network_terms(descriptions) if term.name != "Post hoc"]
    return Document(
        about["title"], about["study"], about["notice"], sections, [*terms, *TERMS], about["deviations"]
    )
