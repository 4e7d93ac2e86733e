"""Read one network in every way that a study asks: more measurements, test sets, and a grid of settings."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from pcprobe.data.batches import Split
from pcprobe.data.test_sets import CLEAN
from pcprobe.network import evaluation
from pcprobe.network.base import Network
from pcprobe.network.evaluation import Columns, by_class_columns
from pcprobe.network.exact.solver import ExactProbe, solvable
from pcprobe.network.features import Distances
from pcprobe.network.linearised import linearised_energies
from pcprobe.network.noise import Noise
from pcprobe.network.probe import LiteralProbe, Reading
from pcprobe.network.readings import Occasion, Readings
from pcprobe.network.settings import ProbeSettings
from pcprobe.network.trajectory import Path, energy_variance, unclamped_energies
from pcprobe.network.twin import twin_of

ALONG_A_PATH = {"decay_rate", "autocorrelation", "energy_variance"}


class Measurer:
    """Takes the measurements on each batch. A path is followed under one clamp: the network's own answer."""

    def __init__(
        self, network: Network, settings: ProbeSettings, more: Readings, *, clean: Split, training: Split
    ) -> None:
        self.network, self.more, self.wanted = network.eval(), more, set(more.measurements)
        self.quiet = settings.dynamics.model_copy(update={"noise": 0})
        self.distances = Distances(network, training, settings.scaling)
        if self.wanted & ALONG_A_PATH:
            self.follower = self._follower(settings.model_copy(update={"dynamics": self.quiet}), clean)

    def _follower(self, settings: ProbeSettings, clean: Split) -> ExactProbe | LiteralProbe:
        """`fast` has no path to show, so `exact` is tried for every network."""
        is_tried = settings.solver != "literal" and solvable(self.network, self.quiet)
        if is_tried and evaluation.solver_check("exact", self.network, clean, settings)[0]:
            return ExactProbe(self.network, self.quiet)
        return LiteralProbe(twin_of(self.network), self.quiet)

    def _along_a_path(self, images: Tensor, reading: Reading) -> Columns:
        answers = reading.logits.argmax(1) if self.quiet.has_logits else reading.settled.total.argmin(1)
        path = Path()
        self.follower.follow(images.to(self.follower.network.like), answers, path, Noise())
        found = {"decay_rate": path.decay_rate(), "autocorrelation": path.autocorrelation()}
        if "energy_variance" in self.wanted:
            noisy = LiteralProbe(
                self.network, self.quiet.model_copy(update={"noise": self.more.variance_noise})
            )
            found["energy_variance"] = energy_variance(
                noisy, images, answers, quiet=path, seed=self.more.seed
            )
        return {name: values for name, values in found.items() if name in self.wanted}

    def __call__(self, images: Tensor, reading: Reading) -> Columns:
        columns = self._along_a_path(images, reading) if self.wanted & ALONG_A_PATH else {}
        matrices: dict[str, Callable[[Tensor], Tensor]] = {
            "unclamped_energy": partial(
                unclamped_energies, self.network, self.quiet, output=self.more.output
            ),
            "linearised_energy": partial(linearised_energies, self.network, self.quiet),
            "mahalanobis_distance": self.distances.mahalanobis,
        }
        columns |= by_class_columns(
            {name: of(images) for name, of in matrices.items() if name in self.wanted}
        )
        if "neighbour_distance" in self.wanted:
            columns["neighbour_distance"] = self.distances.neighbour(images)
        return columns


def read_series(
    network_after: Callable[[int | None], Network],
    splits: Mapping[str, Split],
    settings: ProbeSettings,
    more: Readings,
    *,
    training: Split,
    report: Callable[[str], evaluation.Report],
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A row per reading and image, the main reading first; and which solvers made them.

    `network_after` gives the network after an epoch, and `splits` has each test set by its name.
    """
    network_after, probe = cache(network_after), settings.dynamics
    measurer = Measurer(network_after(None), settings, more, clean=splits[CLEAN], training=training)
    tables, facts = {}, {}
    for longest, group in more.passes(probe).items():
        split, first = splits[longest.test_set], group[0]
        at = more.probe_at(longest, settings)
        is_on_grid = first != Occasion(first.test_set, None, probe.steps, probe.noise)
        found, facts[first.name(probe)] = evaluation.evaluate_at(
            network_after(longest.epoch),
            Split(split.images, np.maximum(split.labels, 0)),  # Unfamiliar images have no class to clamp.
            at if longest.test_set == CLEAN else at.model_copy(update={"images": None}),
            [each.steps for each in group],
            report=report(first.name(probe)),
            measure=None if is_on_grid else measurer,
        )
        for occasion, table in zip(group, found, strict=True):
            tables[occasion] = table.assign(label=split.labels[: len(table)], reading=occasion.name(probe))
    whole = pd.concat([tables[each] for each in more.occasions(probe)], ignore_index=True)
    if len(tables) == 1:
        return whole.drop(columns="reading"), facts[CLEAN]
    return whole, facts.pop(CLEAN) | {"readings": facts}
