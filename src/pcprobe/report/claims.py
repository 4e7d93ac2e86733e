"""A claim of `pcprobe.analysis.claims`, for readers."""

from pcprobe.analysis.claims import Record
from pcprobe.report.document import Card
from pcprobe.report.text import interval, number


def _in_words(check: Record) -> str:
    if check["mean"] is None:
        return f"{check['what']}: not measured."
    limits = [f"{side} {number(check[side], 'g')}" for side in ("above", "below") if check[side] is not None]
    low, high = check["ci95"]
    found = f"{number(check['mean'], '.3g')}, 95% interval {interval(low, high, '.3g')}"
    return f"{check['what']}: {found}; claimed {' and '.join(limits)}: {check['verdict']}."


def claim_card(claim: Record) -> Card:
    checks = [_in_words(check) for check in claim["checks"]]
    return Card(claim["topic"], claim["source"], claim["verdict"], claim["claim"], checks)
