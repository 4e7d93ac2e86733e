"""Find where a document first uses each of its terms."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from pcprobe.report.document import (
    Block,
    Card,
    Document,
    Download,
    Figure,
    Number,
    Section,
    Summary,
    Table,
    Term,
)

Explained = tuple[Block, list[Term]]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Number):
        if pd.isna(value.value):
            yield value.missing
        if pd.notna(value.sd):
            yield "SD"
    elif isinstance(value, Sequence):
        for each in value:
            yield from _strings(each)


def _text(block: Block) -> str:
    """What a reader sees of a block, without the names of its files and anchors."""
    shown: object = block
    if isinstance(block, Table | Figure):
        shown = block._replace(name="")
    elif isinstance(block, Card):
        shown = block._replace(anchor="", verdict=block.verdict.replace("_", " "))
    elif isinstance(block, Summary):
        findings = [
            finding._replace(anchor="", verdict=finding.verdict.replace("_", " "))
            for finding in block.findings
        ]
        shown = block._replace(findings=findings, paper=None)
    elif isinstance(block, Download):
        shown = block.table.title
    return "\n".join(_strings(shown))


def _first_uses(text: str, waiting: dict[Term, re.Pattern[str]]) -> list[Term]:
    """The terms in `text`, in order, each with any that its meaning uses. They leave `waiting`."""
    places = {term: found.start() for term, pattern in waiting.items() if (found := pattern.search(text))}
    for term in places:
        del waiting[term]
    terms = []
    for term in sorted(places, key=lambda term: places[term]):
        terms += [term, *_first_uses(term.meaning, waiting)]
    return terms


def explained(document: Document) -> list[tuple[Section, list[Explained]]]:
    """Each section's blocks, each with the terms that no earlier block has used."""
    waiting = {
        term: re.compile(rf"(?<![\w-])(?:{term.pattern or re.escape(term.name)})(?![\w-])", re.IGNORECASE)
        for term in document.terms
    }
    return [
        (section, [(block, _first_uses(_text(block), waiting)) for block in section.blocks])
        for section in document.sections
    ]
