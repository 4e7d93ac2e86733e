"""The look that all figures share."""

import textwrap
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY)
"""Colours that stay distinct in the common kinds of colour blindness."""
SOFTMAX_TITLES = {"": "Softmax by largest probability", "_as_written": "Softmax by margin"}
WIDTH = 7.2
"""In inches. No figure is wider, so that none is shrunk to fit A4."""
STYLE = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "legend.fontsize": 8,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "text.parse_math": False,  # A $ in a user's text is a dollar sign.
}


def _styled() -> AbstractContextManager:
    return style.context(["default", STYLE])


class _StyledFigure(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Ticks and fonts are chosen only now. The next format reuses the layout, which saves time."""
        with _styled():
            super().savefig(*arguments, **options)
            self.set_layout_engine("none")


@contextmanager
def canvas(width: float, height: float, notice: str | None, title: str | None = None) -> Iterator[Figure]:
    """A figure to draw on, whatever the user's matplotlibrc says, under the notice. Sizes are in inches."""
    printable = "".join(each if each.isprintable() else " " for each in notice or "")
    lines = [line for text in (title or "", printable) for line in textwrap.wrap(text, int(width * 14))]
    with _styled():
        figure = _StyledFigure(figsize=(width, height + 0.15 * len(lines)), layout="constrained")
        if lines:
            figure.suptitle("\n".join(lines), fontsize=8.5, style="italic", color="0.25")
        yield figure


def wrapped(name: str, width: int = 14) -> str:
    return textwrap.fill(name, width)


def outputs(figure: Figure) -> dict[str, Figure]:
    return {"png": figure, "pdf": figure}
