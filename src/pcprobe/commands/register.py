from pathlib import Path
from typing import Annotated

from typer import Option

from pcprobe.commands import _options as options


def command(
    study: options.Study = None,
    config: options.Config = None,
    amend: Annotated[str | None, Option(metavar="REASON", help="Replace a plan that is registered.")] = None,
) -> None:
    """Freeze a study's plan by its hash. Do it before the runs."""
    from pcprobe.pipeline.registration import register
    from pcprobe.studies.loading import from_options, registration_of

    chosen = from_options(study, config)
    target = Path("config", "registrations", f"{chosen.name}.json")
    record = register(chosen, registration_of(chosen.name), target, amend)
    print(f"{registration_of(chosen.name)}: plan {record['sha256']}, registered {record['time']}")
