"""Notice accuracy far below chance, which nearly always means that the input was misread."""

import math
from dataclasses import replace

from pcprobe.confidence.outputs import UNFAMILIAR, ClassOutputs

STANDARD_ERRORS = 2.5


def far_below_chance(n_correct: int, n: int, classes: int) -> bool:
    """Under two thirds of what guessing gives, and by more than luck explains."""
    return n_correct < 2 / 3 * n / classes and _z(n_correct, n, classes) < -STANDARD_ERRORS


def chance_warning(outputs: ClassOutputs) -> str | None:
    """What to tell the user if the outputs seem to have the wrong sign, or the labels the wrong coding."""
    n, classes = int((outputs.labels != UNFAMILIAR).sum()), outputs.values.shape[1]
    n_correct = int(outputs.correct().sum())
    if n_correct >= n / classes:
        return None
    opposite = replace(outputs, kind="logits" if outputs.kind == "energies" else "energies")
    n_opposite = int(opposite.correct().sum())
    # With many classes and few rows, even no correct prediction at all is within luck.
    upside_down = n_opposite > n / 2 and _z(n_opposite, n, classes) > STANDARD_ERRORS
    if not (upside_down or far_below_chance(n_correct, n, classes)):
        return None
    text = f"the accuracy of the {outputs.kind}, {n_correct / n:.4f}, is far below chance ({1 / classes:.4f})"
    if outputs.kind != "probabilities" and _z(n_opposite, n, classes) > STANDARD_ERRORS:
        return f"{text}; read as {opposite.kind}, they would give {n_opposite / n:.4f}"
    return f"{text}; check that the labels and the outputs number the classes alike"


def _z(n_correct: int, n: int, classes: int) -> float:
    chance = 1 / classes
    return (n_correct - n * chance) / math.sqrt(n * chance * (1 - chance))
