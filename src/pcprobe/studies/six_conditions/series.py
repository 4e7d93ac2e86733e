"""Read one network: softmax, the top layer's error under each class, and the probe."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch

from pcprobe.data.batches import Split
from pcprobe.network.backbone import Backbone
from pcprobe.network.energy import half_mean_square
from pcprobe.network.evaluation import by_class_columns, evaluate, input_batches
from pcprobe.network.settings import ProbeSettings


@torch.no_grad()
def feedforward(network: Backbone, split: Split, settings: ProbeSettings) -> pd.DataFrame:
    """The logits, and d(h3, G3(k)) for each class k, which assumption A5 is about."""
    count, parts = settings.images or len(split.labels), []
    predicted = network.eval().down(
        network.depth, network.one_hot(torch.arange(network.classes, device="cpu"))
    )
    for _, (images, _) in input_batches(network, split, count, settings.scaling):
        forward, logits = network.sweep(images)
        errors = half_mean_square(forward[-1][:, None] - predicted, 2)
        columns = by_class_columns({"logit": logits, "top_error": errors})
        parts.append(pd.DataFrame({name: values.cpu().numpy() for name, values in columns.items()}))
    return pd.concat(parts, ignore_index=True).assign(image=np.arange(count), label=split.labels[:count])


def reading(
    network: Backbone, split: Split, settings: ProbeSettings, report: Callable[[int, int, str], None]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    columns, facts = evaluate(network, split, settings, report)
    return feedforward(network, split, settings).assign(**columns, solver=facts["solver"]), facts
