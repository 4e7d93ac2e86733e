"""What a probe study's report says, and in what order."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pcprobe.report.comparison import comparison_section, outcome
from pcprobe.report.document import Block, Document, Figure, Finding, Paper, Paragraph, Section, Summary, Term
from pcprobe.report.record import plan_in_words, record_section
from pcprobe.report.runs import histories, runs_section
from pcprobe.report.terms import QUESTION, data_name, network_terms
from pcprobe.report.text import number
from pcprobe.studies.probe.report.robustness import every_variant, one_at_a_time, overview
from pcprobe.studies.probe.report.tables import study_tables
from pcprobe.studies.probe.report.verdicts import Report, share_verdict, verdicts

Tables = Mapping[str, pd.DataFrame]
PAPER = Paper(
    "Cross-Entropy Is Load-Bearing",
    "Cacioli, 2026 or later",  # Our copy has no date, and cites its predecessor of 2026.
    [("its pre-registration", "https://osf.io/2kvsp"), ("its code", "https://github.com/synthiumjp/ima")],
)
REMARK = (
    "The paper's scripts take softmax's confidence as its largest probability, and its text describes the "
    "margin. Its numbers come from the scripts, so ours are by largest probability here."
)
SELECTION = (
    "Of the α_gen whose mean softmax accuracy is within {accuracy_tolerance:.1%} of the best, the plan "
    "selects the nearest to {preferred:g}."
)
FIGURE_AFTER = {
    "table1": Figure(
        "figure1",
        "Figure 1. Δ in each condition. A point is a seed, lines join its runs, and bars are means.",
    ),
    "table2": Figure("figure2", "Figure 2. The size of the logits. A point is a seed, and bars are means."),
    "table4": Figure(
        "figure3",
        "Figure 3 (post hoc). Softmax AUROC₂ at each temperature, against the probe's.",
    ),
}
SPECIFICATION = Figure(
    "specification_curve",
    "Specification curve (post hoc). Each panel sorts one claim's estimates, and the marks below show the "
    "choices behind each.",
)
CURVES = Figure(
    "curves",
    "For the first seed, on the registered images, as less confident predictions are accepted too: the ROC "
    "curve (above), whose area is AUROC₂, and the error rate (below), whose area is AURC.",
)
TERMS = (
    Term(
        "Gate",
        "A check, set in the plan, on what a verdict may be taken to mean. It never changes the verdict.",
    ),
    Term("Exploratory", "Tested as planned, but given no verdict."),
    Term(
        "Diagnostic",
        "Softmax is not so weak, by limits in the plan, that beating it would mean little.",
        "(?:non-)?diagnostic",
    ),
    Term("p", "How often chance alone would give a result this favourable to the claim.", "p(?= [=<])"),
    Term("Holm's correction", "It raises each p, to bound the chance that any of several tests errs."),
    Term("Variant", "The same analysis with other choices, such as another baseline.", "variants?"),
    Term(
        "Registered images",
        "The first test images, which the plan set aside for its tests. The rest are the other images.",
        "(?:registered|other) images",
    ),
    Term(
        "Own or softmax's predictions",
        "Each readout is scored on the answers that it gives itself, or both on those that softmax gives.",
        "(?:own|softmax's) predictions",
    ),
    Term("AURC and AUGRC", "Areas under curves of errors against coverage. Lower is better.", "AURC|AUGRC"),
    Term(
        "Coverage and risk", "The share of predictions that are accepted, and their error rate.", "coverage"
    ),
    Term("FPR and TPR", "The shares of errors, and of right answers, that are accepted.", "FPR"),
    Term("ECE", "Expected calibration error: how far stated probabilities are from actual accuracy."),
    Term("Brier score", "The mean squared error of the stated probability of being right."),
    Term("NLL", "Negative log-likelihood: the mean of −log of the probability given to the true class."),
)


def _summary(about: Mapping[str, Any], findings: list[Finding], tables: Tables) -> Summary:
    means = tables["table1"]
    if not findings:
        gaps = [f"{number(row['delta'], '+.3f')} in {row['condition']}" for row in means.to_dict("records")]
        findings = [Finding("measured", f"Mean Δ is {', '.join(gaps)}.", "results")]
    basis = (
        f"This rests on {means['seeds'].iloc[0]} seeds of each condition, tested on "
        f"{about['evaluation']['registered_images']:,} images of {data_name(about['source'])}. "
        f"{plan_in_words(about)}"
    )
    if "comparison" not in tables:
        return Summary(QUESTION, findings, basis)
    if said := outcome(tables["comparison"]):
        return Summary(QUESTION, findings, basis, PAPER, "A replication of", said)
    return Summary(QUESTION, findings, basis, PAPER, "It borrows the design of", "It is not a replication.")


def _results(about: Mapping[str, Any], tables: Tables) -> Section:
    evaluation = about["evaluation"]
    words = (
        f"Unless they say otherwise, these use the registered images: the first "
        f"{evaluation['registered_images']:,} of the {evaluation['images']:,} that were evaluated. "
        "Unless it is marked “by margin”, softmax's "
        "confidence is its largest probability."
    )
    blocks: list[Block] = [Paragraph(words)]
    for table in study_tables(tables):
        blocks.append(table)
        if table.name == "calibration":
            blocks.append(Paragraph(SELECTION.format(**about["calibration"])))
        if table.name in FIGURE_AFTER:
            blocks.append(FIGURE_AFTER[table.name])
    return Section("results", "Tables and figures", [*blocks, CURVES])


def _robustness(table: pd.DataFrame) -> Section:
    words = "These analyses are no part of the plan, and change no verdict. They show what a claim rests on."
    blocks: list[Block] = [Paragraph(words), overview(table), SPECIFICATION]
    return Section(
        "robustness", "Robustness (post hoc)", [*blocks, *one_at_a_time(table), *every_variant(table)]
    )


def _runs(about: Mapping[str, Any], tables: Tables) -> Section:
    main = tables["summary"].set_index(["condition", "seed"]).to_dict("index")
    sweep = tables["sweep"].set_index(["alpha_gen", "seed"]).to_dict("index") if "sweep" in tables else {}
    scores = {
        run["name"]: sweep[run["alpha"], run["seed"]] if run["alpha"] else main[run["condition"], run["seed"]]
        for run in about["runs"]
    }
    return runs_section(about, scores, histories(about["runs"], tables))


def _table_sections(about: Mapping[str, Any], tables: Tables) -> list[Section]:
    sections = [_results(about, tables)]
    if "comparison" in tables:
        sections.append(comparison_section(tables["comparison"], REMARK, limit=0.015))
    if "robustness" in tables:
        sections.append(_robustness(tables["robustness"]))
    return sections


def tables_document(about: Mapping[str, Any], tables: Tables) -> Document:
    """The part of the report that needs no verdict."""
    terms = [*network_terms(about["descriptions"]), *TERMS]
    return Document(about["title"], about["study"], about["notice"], _table_sections(about, tables), terms)


def whole_document(about: Mapping[str, Any], reports: Mapping[str, Report], tables: Tables) -> Document:
    document, said = tables_document(about, tables), []
    if "robustness" in tables:
        said = [
            *verdicts(reports, about["analysis"]["hypotheses"], tables["robustness"]),
            *share_verdict(tables["robustness"]),
        ]
    sections = [Section("summary", "Summary", [_summary(about, [line for line, _ in said], tables)])]
    if said:
        sections.append(Section("verdicts", "Verdicts", [card for _, card in said]))
    provenance = next((report.get("provenance") for report in reports.values()), None)
    sections += [*document.sections, _runs(about, tables), record_section(about, provenance)]
    return document._replace(sections=sections, deviations=about["deviations"])
