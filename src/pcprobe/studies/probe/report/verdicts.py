"""Each hypothesis report in plain words. Every sentence comes from the report's numbers."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from pcprobe.analysis.robustness_variants import SHARE
from pcprobe.analysis.settings import claim_name
from pcprobe.report.document import Card, Finding
from pcprobe.report.text import capital, interval, number, p_value, quantity
from pcprobe.studies.probe.report.robustness import Row, by_baseline, estimate, in_words, variants_of

Report = Mapping[str, Any]
TESTS = {"t": "the t-test", "wilcoxon": "Wilcoxon's test"}


def _form(result: Report) -> str:
    return "+.3f" if abs(result["mean"]) >= 0.001 else "+.2g"


def _span(result: Report) -> str:
    return f"the ratio is {number(result['min'], '.2f')} to {number(result['max'], '.2f')}"


def _evidence(result: Report) -> str:
    if result["test"] == "threshold":
        return f"{_span(result)}, and passes in {result['seeds_passing']} of {result['n']} seeds."
    form, (low, high) = _form(result), result["ci95"]
    text = (
        f"the mean is {number(result['mean'], form)}, with interval over {result['n']} seeds "
        f"{interval(low, high, form)}; p = {p_value(result['p'])} by {TESTS[result['test']]}"
    )
    if result["p_adjusted"] != result["p"]:
        text += f", and {p_value(result['p_adjusted'])} after Holm's correction"
    return f"{text}."


def _against_the_claim(result: Report) -> bool:
    """Whether the whole interval lies where the claim says that the mean is not."""
    (low, high), null = result["ci95"], result["null_value"]
    if result["direction"] == "equivalent":
        return high < null - result["margin"] or low > null + result["margin"]
    return {"greater": high < null, "less": low > null, "two-sided": False}[result["direction"]]


def _lead(result: Report) -> str:
    if result["holds"]:
        return "The data suggest so" if result["verdict"] == "exploratory" else "Yes"
    if result["test"] == "threshold":
        return "No"
    return "No, the data point the other way" if _against_the_claim(result) else "The data do not show it"


def answer(result: Report) -> Iterator[str]:
    if result["verdict"] == "undefined":
        yield f"This cannot be decided: {quantity(result['reason'])}."
        return
    yield f"{_lead(result)}: {_evidence(result)}"
    if not (by_margin := result.get("as_written")):
        return
    if by_margin["verdict"] == "undefined":
        yield f"By margin it cannot be decided: {quantity(by_margin['reason'])}."
    else:
        change = "is the same" if by_margin["holds"] == result["holds"] else "changes"
        yield f"By margin, the answer {change}: {_evidence(by_margin)}"


def _short_answer(result: Report) -> str:
    if result["verdict"] == "undefined":
        return "This cannot be decided."
    if result["test"] == "threshold":
        return f"{_lead(result)}: {_span(result)}."
    return f"{_lead(result)}: {number(result['mean'], _form(result))} on average."


def _baseline_gate(gate: Report, ours: str, theirs: str) -> Iterator[tuple[bool | None, str]]:
    if gate["passed"] is None:
        yield None, gate["consequence"]
        return
    text = (
        f"{gate['consequence'] or 'The softmax baseline is diagnostic.'} In {ours}, probe minus softmax "
        f"accuracy is {number(100 * gate['probe_accuracy_lead'], '+.1f')} points. Softmax AUROC₂ in {theirs} "
        f"minus that in {ours} is {number(gate['softmax_auroc2_lag'], '+.3f')}."
    )
    if (across := gate["probe_minus_reference_softmax"]) is not None:
        text += f" Against softmax in {theirs}, the probe's advantage is {number(across, '+.3f')}."
    yield gate["passed"], text
    for name in gate["flagged_conditions"]:
        gap = number(100 * gate["softmax_accuracy_gaps"][name], "+.1f")
        yield None, f"The softmax accuracy of {name} differs from that of {theirs} by {gap} points."


def gates(result: Report) -> Iterator[tuple[bool | None, str]]:
    for name, gate in result.get("gates", {}).items():
        if name == "baseline":
            yield from _baseline_gate(gate, result["condition"], result["reference"])
        else:
            said = f"{name.upper()} is {gate['verdict'].replace('_', ' ')}. {gate['consequence'] or ''}"
            yield gate["passed"], said.strip()


def _baseline_caveat(result: Report, variants: list[Row]) -> str:
    """The robustness analysis need not have tried the margin, which every such result has."""
    by_margin = result.get("as_written", result)
    differs = {by_margin["holds"], result["holds"]} == {True, False}
    return by_baseline(variants) or ("Changes with the baseline." if differs else "")


def _claims(reports: Mapping[str, Report]) -> Iterator[tuple[str, str, Report]]:
    """The name, role and result of each hypothesis and supplementary test, in the plan's order."""
    for name, report in reports.items():
        yield claim_name(name), report["role"], report
        if "supplementary" in report:
            yield claim_name(name, supplementary=True), "a second test", report["supplementary"]


def _rule(result: Report, hypotheses: Mapping[str, Report]) -> str:
    if "baseline" not in result.get("gates", {}):
        return result["rule"]
    limits = hypotheses[result["hypothesis"]]["baseline"]
    return (
        f"{result['rule']} The baseline is diagnostic if the first of its gate's differences is at most "
        f"{100 * limits['probe_accuracy_lead']:g} points, and the second at most "
        f"{limits['softmax_auroc2_lag']:g}."
    )


def verdicts(
    reports: Mapping[str, Report], hypotheses: Mapping[str, Report], robustness: pd.DataFrame
) -> Iterator[tuple[Finding, Card]]:
    """Each claim in a line, for the summary, and in full. `hypotheses` are as the plan has them."""
    for name, role, result in _claims(reports):
        variants, anchor = variants_of(robustness, name), name.lower().replace(" ", "-")
        caveat = _baseline_caveat(result, variants)
        failed = [gate["consequence"] for gate in result.get("gates", {}).values() if gate["passed"] is False]
        warnings = [caveat, *(f"A gate failed. {consequence}" for consequence in failed)]
        line = f"{name}. {result['question']} {_short_answer(result)}"
        card = Card(
            anchor,
            name,
            role,
            result["verdict"],
            result["question"],
            list(answer(result)),
            rule=_rule(result, hypotheses),
            gates=list(gates(result)),
            caveat=caveat,
            note=in_words(variants),
        )
        yield Finding(result["verdict"], line, anchor, " ".join(warnings).strip()), card


def _share(row: Row) -> str:
    share = estimate(row)
    text = f"{number(share.value, share.form)} {interval(row['low'], row['high'], share.form)}".strip()
    return f"{text} ({row['reason']})" if row["reason"] else text


def share_verdict(robustness: pd.DataFrame) -> Iterator[tuple[Finding, Card]]:
    """The temperature share by largest probability and by margin, if the study has the ablation."""
    variants = variants_of(robustness, SHARE)
    if not variants:
        return
    rows = {"by largest probability": variants[0]}
    for row in variants:
        if row["baseline"] == "probability_margin" and len(row["changes"]) == 1:
            rows["by margin"] = row
    asked = "How much of the gap between the probe and softmax does rescaling the logits remove?"
    short = ", and ".join(f"{number(row['estimate'], '.0%')} {words}" for words, row in rows.items())
    said = [f"{capital(words)}: {_share(row)}." for words, row in rows.items()]
    note = f"The share is {quantity(variants[0]['quantity'])}. The intervals resample seeds and images."
    card = Card("share", capital(SHARE), "ablation", "post_hoc", asked, said, note=note)
    yield Finding("post_hoc", f"{asked} {capital(short)}.", "share"), card
