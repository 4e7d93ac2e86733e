"""Claims that `pcprobe.analysis.claims` has judged, for readers."""

from collections.abc import Sequence

from pcprobe.analysis.claims import Record
from pcprobe.report.document import Finding, Number, Table
from pcprobe.report.text import number

VERDICTS = ("supported", "refuted", "inconclusive", "not measured")


def rule(count: int | str, unit: str) -> str:
    """`unit` is what the claims were measured on: seeds or replicates."""
    return (
        f"Each claim has one or more checks, and each check a 95% t interval over {count} {unit}, with no "
        "correction for the number of checks. A claim is supported if all its intervals lie in the claimed "
        "range, refuted if one lies wholly outside it, and otherwise inconclusive. The paper gives no such "
        "rule: the rule and the ranges are ours."
    )


def tally(claims: Sequence[Record]) -> str:
    """Such as `2 supported, 0 refuted and 3 inconclusive`."""
    verdicts = [claim["verdict"] for claim in claims]
    *others, last = (
        f"{verdicts.count(each)} {each}" for each in VERDICTS if each in verdicts or each != "not measured"
    )
    return f"{', '.join(others)} and {last}"


def findings(claims: Sequence[Record], anchor: str) -> list[Finding]:
    """The claims that were decided, together by verdict."""
    found = []
    for verdict in ("supported", "refuted"):
        if texts := [claim["claim"].removesuffix(".") for claim in claims if claim["verdict"] == verdict]:
            found.append(Finding(verdict, ". ".join(texts) + ".", anchor))
    return found


def claimed_range(check: Record) -> str:
    sides = [side for side in ("above", "below") if check[side] is not None]
    return " and ".join(f"{side} {number(check[side], 'g')}" for side in sides)


def checks_table(name: str, title: str, claims: Sequence[tuple[str, Record]]) -> Table:
    """A row for each check. Each claim comes with its name for readers."""
    rows = [
        [
            claim_name,
            check["what"],
            claimed_range(check),
            Number(check["mean"], ".3g", interval=check["ci95"], missing=""),
            check["verdict"],
        ]
        for claim_name, claim in claims
        for check in claim["checks"]
    ]
    return Table(name, title, ["Claim", "Check", "Claimed", "Mean, with its 95% interval", "Verdict"], rows)
