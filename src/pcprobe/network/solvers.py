"""The solvers, and which of them a job tries. docs/solvers.md describes them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pcprobe.network.base import Network
from pcprobe.network.exact.solver import ExactProbe, exact_gradients, solvable
from pcprobe.network.objective import Losses
from pcprobe.network.papers.gradients import fast_decoder_gradients, fast_gradients
from pcprobe.network.papers.probe import FastProbe
from pcprobe.network.papers.reduced import reducible
from pcprobe.network.rules import literal_decoder_gradients
from pcprobe.network.settings import Dynamics
from pcprobe.network.twin import PreciseProbe, precise_gradients


class Solver(NamedTuple):
    gradients: Callable[..., Losses]
    decoder_gradients: Callable[..., Losses]
    probe: Callable[[Any, Dynamics], Any]


SOLVERS = {
    "fast": Solver(fast_gradients, fast_decoder_gradients, FastProbe),
    "exact": Solver(exact_gradients, literal_decoder_gradients, ExactProbe),
    "literal": Solver(precise_gradients, literal_decoder_gradients, PreciseProbe),
}


def candidate(asked: str, network: Network, dynamics: Dynamics) -> str:
    """The solver to try. Any but `literal` must still pass its check against that."""
    if asked != "literal":
        if reducible(network, dynamics):
            return "fast"
        if solvable(network, dynamics):
            return "exact"
    return "literal"
