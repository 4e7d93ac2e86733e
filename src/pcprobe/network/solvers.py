"""The solvers, and which of them a job tries. docs/solvers.md describes them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pcprobe.network.base import Network
from pcprobe.network.objective import Losses, literal_decoder_gradients, literal_gradients
from pcprobe.network.papers.gradients import fast_decoder_gradients, fast_gradients
from pcprobe.network.papers.probe import FastProbe
from pcprobe.network.papers.reduced import reducible
from pcprobe.network.probe import LiteralProbe
from pcprobe.network.settings import Dynamics


class Solver(NamedTuple):
    gradients: Callable[..., Losses]
    decoder_gradients: Callable[..., Losses]
    probe: Callable[[Any, Dynamics], Any]


SOLVERS = {
    "fast": Solver(fast_gradients, fast_decoder_gradients, FastProbe),
    "literal": Solver(literal_gradients, literal_decoder_gradients, LiteralProbe),
}


def candidate(asked: str, network: Network, dynamics: Dynamics) -> str:
    """The solver to try. Any but `literal` must still pass its check against that."""
    return "fast" if asked == "fast" and reducible(network, dynamics) else "literal"
