"""A report as data. A study describes one, and `pcprobe.report.writers` writes it out.

All text is plain: each writer does its own escaping.
"""

from collections.abc import Sequence
from typing import NamedTuple


class Paragraph(NamedTuple):
    text: str


class Table(NamedTuple):
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    labels: int = 1
    """How many columns, from the left, hold words rather than numbers."""
    folded: bool = False
    """Whether the page hides it until it is asked for."""


class Figure(NamedTuple):
    name: str
    """The stem of its files in `figures/`."""
    caption: str


class Card(NamedTuple):
    """A question and its verdict."""

    name: str
    role: str
    verdict: str
    question: str
    answer: Sequence[str]
    gates: Sequence[tuple[bool | None, str]] = ()
    """Checks that qualify the verdict: whether each passed (None for a caution), and what it found."""
    note: str | None = None


class Bullets(NamedTuple):
    title: str
    items: list[str]


Block = Paragraph | Table | Figure | Card | Bullets


class Section(NamedTuple):
    anchor: str
    title: str
    blocks: Sequence[Block]


class Document(NamedTuple):
    title: str
    study: str
    notice: str | None
    sections: Sequence[Section]
    deviations: Sequence[str] = ()
