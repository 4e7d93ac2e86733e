"""Draw docs/moving-latents.png from the published bundles: python scripts/draw_moving_latents.py"""

from pathlib import Path

from matplotlib.axes import Axes

from pcprobe.files import read_json
from pcprobe.report.style import BLUE, ORANGE, WIDTH, canvas

ROOT = Path(__file__).parents[1]
FASHION, CIFAR = "moving-latents", "moving-latents-cifar10"
COLOURS = {FASHION: BLUE, CIFAR: ORANGE}
NAMES = {FASHION: "Fashion-MNIST, 10 seeds", CIFAR: "CIFAR-10, 5 seeds"}
Rows = dict[str, dict[str, str]]
"""For each row's label, its hypothesis in each study. A name that ends in + stands for its supplement."""

PANELS: dict[str, Rows] = {
    "1. The probe, less the network's own best cheap score": {
        "pc, clean": {FASHION: "h7", CIFAR: "h4"},
        "bpc, clean": {FASHION: "h13"},
        "pc, noisy": {FASHION: "h9", CIFAR: "h6"},
        "bpc, noisy": {FASHION: "h15"},
        "pc, unseen": {FASHION: "h11", CIFAR: "h8"},
        "bpc, unseen": {FASHION: "h17"},
    },
    "1. The probe, less backpropagation's best cheap score": {
        "pc, clean": {FASHION: "h8", CIFAR: "h5"},
        "bpc, clean": {FASHION: "h14"},
        "generative, clean": {FASHION: "h19"},
        "pc, noisy": {FASHION: "h10", CIFAR: "h7"},
        "bpc, noisy": {FASHION: "h16"},
        "generative, noisy": {FASHION: "h20"},
        "pc, unseen": {FASHION: "h12", CIFAR: "h9"},
        "bpc, unseen": {FASHION: "h18"},
        "generative, unseen": {FASHION: "h21"},
    },
    "2. The probe, less its linearisation": {
        "pc, clean": {FASHION: "h24", CIFAR: "h10"},
        "pc, noisy": {FASHION: "h24+"},
    },
    "3. What a readout adds to the logit margin": {
        "pc, decay rate": {FASHION: "h25", CIFAR: "h11"},
        "bpc, decay rate": {FASHION: "h28"},
        "pc, autocorrelation": {FASHION: "h26", CIFAR: "h12"},
        "bpc, autocorrelation": {FASHION: "h29"},
        "pc, variance": {FASHION: "h27"},
        "bpc, variance": {FASHION: "h30"},
        "bpc, unclamped energy": {FASHION: "h31"},
    },
    "4. The probe, less the largest probability": {
        "stdpc-ce": {CIFAR: "h14"},
        "contrastive": {CIFAR: "h15+"},
    },
}


def draw_panel(ax: Axes, title: str, rows: Rows) -> None:
    ax.axvline(0, color="0.3", linewidth=0.7, linestyle="--")
    for place, hypotheses in enumerate(rows.values()):
        for n, (study, name) in enumerate(hypotheses.items()):
            report = read_json(ROOT / "reports/published" / study / f"{name.removesuffix('+')}.json")
            result = report["supplementary"] if name.endswith("+") else report
            y = place + 0.35 * (n - (len(hypotheses) - 1) / 2)
            ax.plot(result["ci95"], [y, y], color=COLOURS[study])
            ax.plot(result["mean"], y, "o", markersize=3, color=COLOURS[study], label=NAMES[study])
    ax.set(yticks=range(len(rows)), yticklabels=list(rows), ylim=(len(rows) - 0.4, -0.6))
    ax.set_title(title, loc="left")


if __name__ == "__main__":
    with canvas(WIDTH, 8, None, "Differences in AUROC: means, with 95% intervals over seeds") as figure:
        panels = figure.subplots(len(PANELS), height_ratios=[len(rows) + 0.5 for rows in PANELS.values()])
        for ax, (title, rows) in zip(panels, PANELS.items(), strict=True):
            draw_panel(ax, title, rows)
        handles, labels = panels[0].get_legend_handles_labels()
        figure.legend(handles[:2], labels[:2], loc="outside lower center", ncols=2)
    figure.savefig(ROOT / "docs/moving-latents.png", dpi=130)
