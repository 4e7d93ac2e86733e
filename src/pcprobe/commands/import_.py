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
    from pcprobe.pipeline.bundle import open_bundle
    from pcprobe.pipeline.importing import IMPORTED, PRESENT, import_runs
    from pcprobe.studies.loading import folder_of, from_options
    from pcprobe.studies.own_studies import adopt

    opened = open_bundle(bundle)
    if opened.faults:
        raise InputError("nothing was imported: {}: {}".format(*opened.faults[0]))
    if study in (None, opened.study.name):
        for line in adopt(opened):
            print(line)
    chosen = from_options(study or opened.study.name, config)
    outcomes = Counter(import_runs(chosen, folder_of(chosen), opened).values())
    told = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()) or "no runs"
    if not outcomes[IMPORTED] + outcomes[PRESENT]:
        raise InputError(f"nothing in {bundle} fits study {chosen.name}: {told}")
    print(f"study {chosen.name}: {told}")
