"""Read one network: softmax, the top layer's error under each class, and the probe."""

from typing import Any

import pandas as pd
import torch

from pcprobe.data.batches import Split
from pcprobe.network import evaluation
from pcprobe.network.base import Network
from pcprobe.network.energy import half_mean_square
from pcprobe.network.probe import Reading
from pcprobe.network.settings import ProbeSettings


@torch.no_grad()
def logits_alone(network: Network, split: Split, settings: ProbeSettings) -> pd.DataFrame:
    batches = evaluation.input_batches(network.eval(), split, settings)
    logits = [network.sweep(images)[1] for _, (images, _) in batches]
    return evaluation.table_of([evaluation.by_class_columns({"logit": each}) for each in logits], split)


def reading(
    network: Network, split: Split, settings: ProbeSettings, report: evaluation.Report
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The probe's table, with d(h3, G3(k)) for each class k, which assumption A5 is about."""

    def columns(found: Reading) -> evaluation.Columns:
        predicted = network.down[-1](network.one_hot(torch.arange(network.classes, device="cpu")))
        errors = half_mean_square(found.features[:, None] - predicted, 2)
        return evaluation.probe_columns(found) | evaluation.by_class_columns({"top_error": errors})

    return evaluation.evaluate(network, split, settings, report, columns)
