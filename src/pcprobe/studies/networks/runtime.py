"""What the nodes that run a network share. They import torch only when called, so that audits need none."""

import os
from importlib import import_module

INSTRUCTION_LIMITS = ("ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS", "NUMBA_CPU_NAME")


def warm_up() -> None:
    """Load the libraries and the compiled kernels once, for all the jobs of a Snakemake call."""
    for name in ("network.training", "network.evaluation", "studies.networks.witness"):
        import_module(f"pcprobe.{name}")
    import_module("pcprobe.network.papers.layers").warm_up()


def machine(device: str) -> dict[str, str]:
    """What a run's bits depend on, for its receipt. AVX2 and AVX-512, for example, round differently."""
    import torch

    from pcprobe.network.runtime import device_name

    limits = [f"{name}={os.environ[name]}" for name in INSTRUCTION_LIMITS if name in os.environ]
    instructions = " ".join([torch.backends.cpu.get_cpu_capability(), *limits])
    return {"device": device_name(device), "instructions": instructions}
