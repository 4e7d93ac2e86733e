"""A summary as text for a terminal."""

from typing import Any

from pcprobe.confidence.summary import Entry

SCORE_HEADINGS = {
    "auroc2": "AUROC2",
    "auroc2_interval": "95% interval",
    "aurc": "AURC",
    "augrc": "AUGRC",
    "ece": "ECE",
    "brier": "Brier",
    "d_prime": "d'",
    "meta_d_prime": "meta-d'",
    "m_ratio": "M-ratio",
}
COMPARISON_HEADINGS = {"difference": "difference", "interval": "95% interval", "z": "z", "p": "p"}


def as_text(summary: Entry) -> str:
    """All rows first, then each group."""
    parts = [_section("All rows", summary)]
    for name, group in summary.get("groups", {}).items():
        parts.append(_section(f"{summary.get('by', 'group')} = {name}", group))
    return "\n\n".join(parts)


def _section(title: str, summary: Entry) -> str:
    source = f", from {summary['kind']}" if "kind" in summary else ""
    lines = [f"{_printable(title)}: n = {summary['n']:,}, accuracy {summary['accuracy']:.4f}{source}"]
    if classes := summary.get("classes"):
        shown = classes if len(classes) <= 12 else [*classes[:10], "…", classes[-1]]
        lines.append(
            f"{'Columns' if source else 'Classes'} ({len(classes)}): {', '.join(map(_printable, shown))}"
        )
    lines.append("")
    lines += _table("score", list(summary["scores"].items()), SCORE_HEADINGS)
    if summary["comparisons"]:
        rows = [(f"{entry['first']} - {entry['second']}", entry) for entry in summary["comparisons"]]
        lines += ["", *_table("paired AUROC2 (DeLong)", rows, COMPARISON_HEADINGS)]
    return "\n".join(lines)


def _table(corner: str, rows: list[tuple[str, Entry]], headings: dict[str, str]) -> list[str]:
    keys = [key for key in headings if any(key in entry for _, entry in rows)]
    grid = [[corner, *(headings[key] for key in keys)]]
    grid += [[_printable(name), *(_cell(key, entry.get(key, "")) for key in keys)] for name, entry in rows]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in grid
    ]
    reasons = (reason for _, entry in rows for reason in entry.get("undefined", {}).values())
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
