from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pcprobe.commands import _options as options


def command(
    checkpoint: Annotated[Path, Argument(exists=True, dir_okay=False, help="A safetensors file.")],
    condition: options.Condition,
    out: Annotated[Path, Option(dir_okay=False, help="The Parquet file to write, with a row per image.")],
    data: options.Data = None,
    images: Annotated[int | None, Option(min=1, help="Evaluate only the first so many.")] = None,
    threads: options.Threads = None,
    solver: options.Solver = None,
    alpha_gen: options.Alpha = None,
    study: options.Protocol = "cifar10",
    config: options.Config = None,
) -> None:
    """Read softmax and the energy probe from a checkpoint, on the test images."""
    from pcprobe.analysis.readouts import read_out, scores
    from pcprobe.studies.networks import standalone

    chosen = standalone.protocol(study, config, data=data, solver=solver, threads=threads)
    table = standalone.evaluate(
        chosen, condition.lower(), checkpoint, alpha=alpha_gen, images=images, out=out
    )
    found = scores(read_out(table))
    print(f"{out}: {len(table):,} images by the {table['solver'][0]} solver")
    for readout, confidence in (("softmax", "largest probability"), ("probe", "energy margin")):
        if not chosen.condition(condition.lower()).has_logits and readout == "softmax":
            print("softmax has nothing to read: this rule has no logits")
            continue
        area = f"{found[f'{readout}_auroc2']:.4f}".replace("nan", "undefined (all right or all wrong)")
        print(f"{readout:8}accuracy {found[f'{readout}_accuracy']:.4f}, AUROC2 {area} by the {confidence}")
