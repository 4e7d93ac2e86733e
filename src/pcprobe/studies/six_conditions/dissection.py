"""C2: what settling does to each layer, and each layer's part in the energy. It uses the literal solver."""

import pandas as pd
import torch
from torch import Tensor

from pcprobe.data.batches import Split
from pcprobe.network.base import Network
from pcprobe.network.energy import Energy
from pcprobe.network.evaluation import Report, evaluate, input_batches
from pcprobe.network.settings import Dynamics, ProbeSettings

NOISE_IMAGES = 8
"""As many as the paper's public script settles."""


def _by_layer(name: str, layers: list[Tensor]) -> dict[str, Tensor]:
    """Each layer's mean over its elements."""
    return {f"{name}_{n}": layer.reshape(len(layer), -1).mean(1) for n, layer in enumerate(layers, 1)}


@torch.no_grad()
def dissect_batch(
    network: Network, images: Tensor, labels: Tensor, dynamics: Dynamics, best: Tensor | None = None
) -> pd.DataFrame:
    """Settle under the label and, if `best` has the probe's two best classes for each image, under those."""
    forward = network.sweep(images)[0]
    energy = Energy(network, dynamics, images, forward, network.one_hot(labels))

    def settled_layers(classes: Tensor) -> Tensor:
        """Each layer's settled energy, as (layer, image)."""
        clamped = energy._replace(clamp=network.one_hot(classes))
        return dynamics.alpha_gen * torch.stack(clamped.terms(clamped.settle()[0])[0]).double()

    (state,) = energy.settle()
    shifts = [z - h for z, h in zip(state, forward, strict=True)]
    columns = {
        **_by_layer("movement", [shift.abs() for shift in shifts]),
        **_by_layer("gradient", [slope.abs() for slope in energy.slopes(forward)]),
        **_by_layer("squared_shift", [shift.square() for shift in shifts]),
        **_by_layer("squared_size", [h.square() for h in forward]),
        "energy_before": energy.parts(forward).total,
        "energy_after": energy.parts(state).total,
    }
    if best is not None:
        first, second = map(settled_layers, best.T)
        columns |= _by_layer("energy", list(first)) | _by_layer("margin", list(second - first))
    return pd.DataFrame({name: values.float().cpu().numpy() for name, values in columns.items()})


def dissect(
    trained: Network, untrained: Network, split: Split, settings: ProbeSettings, seed: int, report: Report
) -> pd.DataFrame:
    """A row per image and `network`. An untrained one has no running statistics, so it uses the batch's."""
    energies = torch.tensor(evaluate(trained, split, settings, report)[0].filter(regex="^energy_").to_numpy())
    best, dynamics, parts = energies.argsort(dim=1, stable=True)[:, :2], settings.dynamics, []
    untrained.train()
    for part, (images, labels) in input_batches(trained, split, settings):
        report(part.start, len(best), "literal")
        parts.append(dissect_batch(trained, images, labels, dynamics, best[part]).assign(network="trained"))
        parts.append(dissect_batch(untrained, images, labels, dynamics).assign(network="untrained"))
    random = torch.Generator().manual_seed(seed)
    images = torch.randn(NOISE_IMAGES, *images.shape[1:], generator=random).to(untrained.like)
    labels = torch.randint(untrained.classes, (NOISE_IMAGES,), generator=random)
    parts.append(dissect_batch(untrained, images, labels, dynamics).assign(network="untrained on noise"))
    rows = pd.concat(parts).sort_values("network", kind="stable", ignore_index=True)
    return rows.assign(image=rows.groupby("network").cumcount())
