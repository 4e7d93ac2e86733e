from pathlib import Path
from typing import Annotated

from typer import Option

from pcprobe.commands import _options as options


def command(
    condition: options.Condition,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)],
    out: Annotated[Path, Option(help="The folder for checkpoint.safetensors and history.parquet.")],
    data: options.Data = None,
    steps: Annotated[int | None, Option(min=1, help="Train for this many steps, not whole epochs.")] = None,
    threads: options.Threads = None,
    solver: options.Solver = None,
    alpha_gen: options.Alpha = None,
    study: options.Protocol = "cifar10",
    config: options.Config = None,
) -> None:
    """Train one network. If interrupted, the same command carries on."""
    from pcprobe.studies.networks import standalone

    chosen = standalone.protocol(study, config, data=data, solver=solver, threads=threads)
    receipt = standalone.train(chosen, condition.lower(), seed=seed, alpha=alpha_gen, steps=steps, out=out)
    facts = receipt["facts"]
    print(
        f"{out / 'checkpoint.safetensors'}: {facts['steps']:,} steps by the {facts['solver']} solver, "
        f"{receipt['seconds'] / facts['steps']:.4f} s each"
    )
