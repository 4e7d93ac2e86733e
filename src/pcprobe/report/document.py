"""A report as data. A study describes one, and `pcprobe.report.writers` writes it out.

All text is plain: each writer does its own escaping.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Number(NamedTuple):
    """A cell of a table. It is rounded only when it is shown."""

    value: Any
    form: str = ".3f"
    sd: Any = None
    interval: tuple[Any, Any] | None = None
    missing: str = "undefined"
    """What readers are told if there is no value."""


Cell = str | Number


class Table(NamedTuple):
    name: str
    """The stem of its CSV and LaTeX files."""
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    labels: int = 1
    """How many columns, from the left, name a row."""
    folded: bool = False
    """Whether a screen hides it until it is asked for. It is always printed."""


class Download(NamedTuple):
    """A table that is too long to read, and is only offered as CSV."""

    table: Table


class Paragraph(NamedTuple):
    text: str


class Figure(NamedTuple):
    name: str
    """The stem of its PNG and PDF files in `figures/`."""
    caption: str


class Sample(NamedTuple):
    """`figures/sample.png`. A page shows it from there and never holds it, so no image is shared with it."""

    caption: str


class Card(NamedTuple):
    """A question and its verdict."""

    anchor: str
    name: str
    role: str
    verdict: str
    question: str
    answer: Sequence[str]
    rule: str = ""
    gates: Sequence[tuple[bool | None, str]] = ()
    """Checks that qualify the verdict: whether each passed (None for a caution), and what it found."""
    caveat: str = ""
    """A few words that must be read with the verdict."""
    note: str = ""


class Bullets(NamedTuple):
    title: str
    items: Sequence[str]


class Paper(NamedTuple):
    title: str
    credit: str
    """Its author and year."""
    links: Sequence[tuple[str, str]] = ()
    """What each address leads to, and the address."""


class Finding(NamedTuple):
    verdict: str
    text: str
    anchor: str
    """Where the evidence is."""
    caveat: str = ""


class Summary(NamedTuple):
    """What a reader who stops after one screen should know."""

    question: str
    findings: Sequence[Finding]
    basis: str
    """What the findings rest on."""
    paper: Paper | None = None
    relation: str = ""
    """The words that lead up to the paper's name."""
    outcome: str = ""
    """How the paper fared."""


Block = Summary | Paragraph | Table | Download | Figure | Sample | Card | Bullets


class Section(NamedTuple):
    anchor: str
    title: str
    blocks: Sequence[Block]


class Term(NamedTuple):
    """It is explained beside the first block that uses it."""

    name: str
    meaning: str
    pattern: str | None = None
    """A regular expression that finds a use of it. Without one, its name is looked for."""


class Document(NamedTuple):
    title: str
    study: str
    notice: str | None
    sections: Sequence[Section]
    terms: Sequence[Term] = ()
    deviations: Sequence[str] = ()
