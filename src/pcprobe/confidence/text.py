"""A summary as text for a terminal."""

from typing import Any

from pcprobe.confidence.summary import Entry

SCORE_HEADINGS = {
    "accuracy": "accuracy",
    "auroc2": "AUROC2",
    "auroc2_interval": "95% interval",
    "aurc": "AURC",
    "augrc": "AUGRC",
    "ece": "ECE",
    "brier": "Brier",
    "nll": "NLL",
    "d_prime": "d'",
    "meta_d_prime": "meta-d'",
    "m_ratio": "M-ratio",
}
COMPARISON_HEADINGS = {"difference": "difference", "interval": "95% interval", "z": "z", "p": "p"}
UNFAMILIAR_HEADINGS = {"unfamiliar_auroc": "AUROC", "unfamiliar_fpr_at_95_tpr": "FPR at 95% TPR"}
OUTPUT_HEADINGS = {
    "nll": "NLL",
    "temperature": "temperature",
    "scaled_nll": "scaled NLL",
    "scaled_ece": "scaled ECE",
}


def as_text(summary: Entry) -> str:
    """All rows first, then each group, then any notes and warnings."""
    thresholds = {
        "fpr_at_95_tpr": "FPR at 95% TPR",
        "risk_at_coverage": f"risk at {100 * summary['coverage']:g}% coverage",
        "coverage_at_risk": f"coverage at {100 * summary['risk']:g}% risk",
    }
    parts = [_section("All rows", summary, thresholds)]
    for name, group in summary.get("groups", {}).items():
        parts.append(_section(f"{summary.get('by', 'group')} = {name}", group, thresholds))
    parts += summary.get("notes", [])
    parts += [f"Warning: {warning}." for warning in summary.get("warnings", [])]
    return "\n\n".join(parts)


def _section(title: str, summary: Entry, thresholds: dict[str, str]) -> str:
    scores = list(summary["scores"].items())
    pairs = [(f"{entry['first']} - {entry['second']}", entry) for entry in summary["comparisons"]]
    blocks = [
        _heading(title, summary),
        _table("score", scores, SCORE_HEADINGS),
        _table("at a threshold", scores, thresholds),
        _table("familiar against unfamiliar", scores, UNFAMILIAR_HEADINGS),
        _table("true class", list(summary.get("outputs", {}).items()), OUTPUT_HEADINGS),
        _table("paired AUROC2", pairs, COMPARISON_HEADINGS),
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def _heading(title: str, summary: Entry) -> list[str]:
    facts = [f"n = {summary['n']:,}", f"accuracy {_cell('accuracy', summary['accuracy'])}"]
    if "kind" in summary:
        facts.append(f"from {summary['kind']}")
    lines = [f"{_printable(title)}: {', '.join(facts)}"]
    if "dropped" in summary:
        lines.append(f"Left out for a missing value: {summary['dropped']:,}")
    if "n_unfamiliar" in summary:
        lines.append(f"Unfamiliar, and not counted in n: {summary['n_unfamiliar']:,}")
    if classes := summary.get("classes"):
        shown = classes if len(classes) <= 12 else [*classes[:10], "…", classes[-1]]
        what = "Columns" if "kind" in summary else "Classes"
        lines.append(f"{what} ({len(classes)}): {', '.join(map(_printable, shown))}")
    return lines


def _table(corner: str, rows: list[tuple[str, Entry]], headings: dict[str, str]) -> list[str]:
    """The lines of a table with those of the headings that some row has; none if no row has any."""
    keys = [key for key in headings if any(key in entry for _, entry in rows)]
    if not keys:
        return []
    grid = [[corner, *(headings[key] for key in keys)]]
    grid += [[_printable(name), *(_cell(key, entry.get(key, "")) for key in keys)] for name, entry in rows]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in grid
    ]
    reasons = [entry["undefined"][key] for _, entry in rows for key in keys if entry.get(key, "") is None]
    return lines + [f"undefined: {reason}" for reason in dict.fromkeys(reasons)]


def _cell(key: str, value: Any) -> str:
    if value is None:
        return "undefined"
    if isinstance(value, str):
        return value
    if key.endswith("interval"):
        return f"[{value[0]:.4f}, {value[1]:.4f}]"
    if key == "p":
        return f"{value:.3g}" if value > 1e-300 else "<1e-300"
    return f"{value:.2f}" if key == "z" else f"{value:.4f}"


def _printable(name: str) -> str:
    """Keep line breaks and terminal codes in a user's label from acting."""
    return name if name.isprintable() else repr(name)
