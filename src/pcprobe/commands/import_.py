from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pcprobe.commands import _options as options
from pcprobe.errors import InputError


def command(
    bundle: Annotated[Path, Argument(help="A folder that `pcprobe export` wrote.")],
    study: Annotated[str | None, Option(help="The study to import into; by default, the bundle's.")] = None,
    config: options.Config = None,
) -> None:
    """Restore a bundle's runs without retraining. Runs that you have are left alone."""
    from pcprobe.pipeline.bundle import import_runs, open_bundle
    from pcprobe.studies.loading import folder_of, network_study

    chosen = network_study(study or open_bundle(bundle)[0].name, config)
    outcomes = Counter(import_runs(chosen, folder_of(chosen), bundle).values())
    told = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()) or "no runs"
    if not outcomes["imported"] + outcomes["already here"]:
        raise InputError(f"nothing in {bundle} fits study {chosen.name}: {told}")
    print(f"study {chosen.name}: {told}")
