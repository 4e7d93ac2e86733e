"""Each hypothesis report in plain words. Every sentence comes from the report's numbers."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from pcprobe.analysis.robustness_variants import SHARE, claim_name
from pcprobe.report.document import Card
from pcprobe.report.text import capital, interval, number, p_value, quantity
from pcprobe.studies.probe.report.robustness import changes, estimate, in_words

Report = Mapping[str, Any]
TESTS = {"t": "the t-test", "wilcoxon": "Wilcoxon's test"}


def _evidence(result: Report) -> str:
    if result["test"] == "threshold":
        span = f"{number(result['min'], '.2f')} to {number(result['max'], '.2f')}"
        return f"the ratio is {span}, and passes in {result['seeds_passing']} of {result['n']} seeds."
    form = "+.3f" if abs(result["mean"]) >= 0.001 else "+.2g"
    low, high = result["ci95"]
    adjusted = result["p_adjusted"]
    holm = "" if adjusted == result["p"] else f", and {p_value(adjusted)} after Holm's correction"
    return (
        f"the mean over {result['n']} seeds is {number(result['mean'], form)}, with 95% interval "
        f"{interval(low, high, form)}; p = {p_value(result['p'])} by {TESTS[result['test']]}{holm}."
    )


def answer(result: Report) -> Iterator[str]:
    if result["verdict"] == "undefined":
        yield f"This cannot be decided: {quantity(result['reason'])}."
        return
    holds = result["holds"]
    if result["verdict"] == "exploratory":
        lead = f"The data {'suggest so' if holds else 'do not show it'}, and this has no confirmatory verdict"
    elif holds or result["test"] == "threshold":
        lead = "Yes" if holds else "No"
    else:
        low, high = result["ci95"]
        null = result["null_value"]
        reverse = {"greater": high < null, "less": low > null}.get(result["direction"], False)
        lead = "No, the data point the other way" if reverse else "The data do not show it"
    yield f"{lead}: {_evidence(result)}"
    if not (written := result.get("as_written")):
        return
    if written["verdict"] == "undefined":
        yield f"With softmax confidence as written it cannot be decided: {written['reason']}."
    else:
        change = "is the same" if written["holds"] == holds else "changes"
        yield f"With softmax confidence as written, the answer {change}: {_evidence(written)}"


def _baseline(gate: Report, ours: str, theirs: str) -> Iterator[tuple[bool | None, str]]:
    if gate["passed"] is None:
        yield None, gate["consequence"]
        return
    text = (
        f"{gate['consequence'] or 'The softmax baseline is diagnostic.'} In {ours}, probe minus softmax "
        f"accuracy is "
        f"{number(100 * gate['probe_accuracy_lead'], '+.1f')} points. Softmax AUROC₂ in {theirs} "
        f"minus that in {ours} is {number(gate['softmax_auroc2_lag'], '+.3f')}."
    )
    if (across := gate["probe_minus_reference_softmax"]) is not None:
        text += f" Against softmax in {theirs}, the probe's advantage is {number(across, '+.3f')}."
    yield gate["passed"], text
    for name in gate["flagged_conditions"]:
        gap = number(100 * gate["softmax_accuracy_gaps"][name], "+.1f")
        yield None, f"The softmax accuracy of {name} differs from that of {theirs} by {gap} points."


def gates(report: Report) -> Iterator[tuple[bool | None, str]]:
    for name, gate in report.get("gates", {}).items():
        if name == "baseline":
            yield from _baseline(gate, report["condition"], report["reference"])
        else:
            said = f"{name.upper()} is {gate['verdict'].replace('_', ' ')}. {gate['consequence'] or ''}"
            yield gate["passed"], said.strip()


def cards(reports: Mapping[str, Report], significance: float, robustness: pd.DataFrame | None) -> list[Card]:
    """One per hypothesis and supplementary test, in the order that the plan decides them."""
    found = []
    for name, report in reports.items():
        parts = [(claim_name(name), report["role"], report)]
        if "supplementary" in report:
            parts.append((claim_name(name, True), "supplementary", report["supplementary"]))
        for claim, role, result in parts:
            said, note = list(answer(result)), in_words(robustness, claim)
            said.append(result["rule"])
            found.append(
                Card(claim, role, result["verdict"], result["question"], said, list(gates(result)), note)
            )
    return found


def share_card(robustness: pd.DataFrame | None) -> list[Card]:
    """The temperature share under both definitions, if the study has the ablation."""
    if robustness is None:
        return []
    shares = robustness[robustness["claim"] == SHARE].to_dict("records")
    rows = {", ".join(changes(row)): row for row in shares}
    if not rows:
        return []
    said = [
        f"With softmax confidence {definition}: {estimate(row)}"
        + (f" ({row['reason']})." if pd.notna(row["reason"]) else ".")
        for definition, row in (("as run", rows[""]), ("as written", rows["probability margin"]))
    ]
    asked = "How much of the gap between the probe and softmax does rescaling the logits remove?"
    note = (
        f"The share is {quantity(shares[0]['quantity'])}. Brackets are 95% intervals over seeds and images."
    )
    return [Card(capital(SHARE), "ablation", "post_hoc", asked, said, note=note)]
