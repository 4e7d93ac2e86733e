"""The registry of readouts: ways of reading a prediction, and a confidence in it, from a network.

Summaries, tests, robustness and the page all take theirs from here. docs/readouts.md shows how to add one.
"""

from importlib import import_module

from pcprobe.confidence.readouts.base import Readout

MODULES = ("logits", "best", "ensemble", "energies", "settling", "distances")
"""The files in this package that have a list named READOUTS, in the order for showing them."""

READOUTS: dict[str, Readout] = {
    readout.name: readout for module in MODULES for readout in import_module(f"{__name__}.{module}").READOUTS
}
