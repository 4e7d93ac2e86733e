"""Whether a study's networks and test sets can give what its hypotheses ask for."""

from collections.abc import Iterator, Mapping
from typing import get_args

from pcprobe.analysis.settings import UNFAMILIAR_METRICS, Contrast
from pcprobe.data.settings import Data
from pcprobe.data.test_sets import CLEAN, TestSet
from pcprobe.network.conditions import Condition
from pcprobe.network.readings import Measurement, obstacle


def measurements_of(readout: str) -> list[str]:
    """What an evaluation must measure for this readout, besides the logits and the probe."""
    from pcprobe.confidence.readouts import READOUTS  # Only a study that names a readout waits for NumPy.

    return [name for name in READOUTS[readout].needs if name in get_args(Measurement)]


def why_unmeasured(measurement: str, condition: Condition) -> str | None:
    any_alpha = 1 if condition.alpha_gen == "calibrated" else None
    return obstacle(measurement, condition.probe_dynamics(any_alpha))


def faults_of_test_sets(test_sets: Mapping[str, TestSet], data: Data) -> Iterator[str]:
    for name, test_set in test_sets.items():
        if name == CLEAN:
            yield f"test_sets.{name}: that name is kept for the study's own test images"
        if test_set.source == "held-out" and not data.held_out_classes:
            yield f"test_sets.{name}: the source held-out needs data.held_out_classes"
        if test_set.source == "cifar-c" and data.source not in ("cifar10", "cifar100"):
            yield f"test_sets.{name}: the source cifar-c is only for studies of cifar10 or cifar100"


def faults_of_contrast(
    contrast: Contrast, test_sets: Mapping[str, TestSet], networks: Mapping[str, Condition]
) -> Iterator[str]:
    """`networks` are the conditions that pcprobe trains itself."""
    test_set = test_sets.get(contrast.test_set or "")
    if contrast.test_set and not test_set:
        yield f"there is no test set {contrast.test_set}; there are {', '.join(test_sets) or 'none'}"
    is_unfamiliar = test_set is not None and test_set.is_unfamiliar
    if is_unfamiliar and contrast.measure not in UNFAMILIAR_METRICS:
        yield f"{contrast.test_set} is unfamiliar, so its measure is {' or '.join(UNFAMILIAR_METRICS)}"
    if contrast.measure == "unfamiliar_auroc" and not is_unfamiliar:
        yield "unfamiliar_auroc needs a test_set of unfamiliar images"
    for name in contrast.conditions:
        if name not in networks and (test_set or contrast.is_about_training):
            yield f"{name} is an outside command, which has neither further test sets nor a history"
    for readout, name in contrast.readouts:
        for measurement in measurements_of(readout):
            why = why_unmeasured(measurement, networks[name]) if name in networks else "it is a command"
            if why:
                yield f"condition {name} has no readout {readout}: {why}"
