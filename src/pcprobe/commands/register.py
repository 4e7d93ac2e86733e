from pathlib import Path
from typing import Annotated

from typer import Option

from pcprobe.commands import _options as options


def command(
    study: options.Study = None,
    config: options.Config = None,
    amend: Annotated[str | None, Option(metavar="REASON", help="Replace a plan that is registered.")] = None,
    seen: Annotated[
        str | None, Option(metavar="TEXT", help="What results you already know, such as a pilot's.")
    ] = None,
) -> None:
    """Freeze a study's plan by its hash, and write it out for people. Do it before the runs."""
    from pcprobe.files import write_atomically
    from pcprobe.pipeline.ledger import Ledger
    from pcprobe.pipeline.registration import register
    from pcprobe.studies.loading import folder_of, from_options, registration_of
    from pcprobe.studies.plan_document import plan_document

    chosen = from_options(study, config)
    folder = folder_of(chosen)
    ledger = Ledger(folder)
    known = {
        "statement": (seen or "").strip() or None,
        "runs": sum(bool(ledger.results(run)) for run in ledger.by_run),
        "verdicts": [Path(name).name for name in chosen.verdict_files() if (folder / name).exists()],
    }
    target = Path("config", "registrations", f"{chosen.name}.json")
    record = register(chosen, registration_of(chosen.name), target, amend, known)
    write_atomically(target.with_suffix(".md"), plan_document(chosen, record).encode())
    print(f"{registration_of(chosen.name)}: plan {record['sha256']}, registered {record['time']}")
    print(f"{target.with_suffix('.md')}: the plan in words, to post with it")
