"""A document as one self-contained page, or as Markdown."""

import base64
import re
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from pcprobe.report.document import Document

# A bracket is harmless unless a link follows it, and so are < and > beside a space.
MARKUP = re.compile(r"[\\`*_|#~$&]|<(?! )|(?<! )>|\](?=[(\[:])")


def escape_markdown(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


TEMPLATES = Environment(
    loader=PackageLoader("pcprobe.report"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["kind"] = lambda block: type(block).__name__
TEMPLATES.filters["base64"] = lambda content: base64.b64encode(content).decode()
TEMPLATES.filters["md"] = escape_markdown


def as_html(document: Document, images: Mapping[str, bytes]) -> str:
    """`images` has each figure's PNG file. The page has no scripts, and fetches nothing."""
    return TEMPLATES.get_template("page.html").render(document=document, images=images)


def as_markdown(document: Document, figure_folder: str = "../figures") -> str:
    return TEMPLATES.get_template("report.md").render(document=document, figure_folder=figure_folder)
