from typing import Annotated

from typer import Option

from pcprobe.commands import _options as options
from pcprobe.errors import InputError


def command(
    seed: Annotated[int, Option(help="A main or calibration seed, or a replicate of the RGP.")],
    reason: Annotated[str, Option(help="Why. It goes in the ledger and in every report.")],
    condition: Annotated[str | None, Option(help="Only this condition; by default, all.")] = None,
    cores: Annotated[int, Option(min=1)] = 2,
    study: options.Study = None,
    config: options.Config = None,
) -> None:
    """Train one seed again, rebuild what depends on it, and show what changed."""
    from pcprobe.pipeline import rerun
    from pcprobe.pipeline.processes import call_snakemake
    from pcprobe.pipeline.superseded import new_call
    from pcprobe.studies.loading import folder_of, from_options

    chosen = from_options(study, config)
    folder, runs = folder_of(chosen), rerun.chosen_runs(chosen, seed, condition and condition.lower())

    call = new_call()

    def build(targets: list[str]) -> None:
        arguments = [*targets, "--cores", str(cores), "--config", *(config or ()), f"study={chosen.name}"]
        if call_snakemake(arguments, call):
            raise InputError("the rerun did not finish; `pcprobe status` shows what is left for Snakemake")

    print(rerun.rerun(chosen, folder, runs, reason, build))
    print(f"The earlier results are in {folder.results / 'superseded'}.")
