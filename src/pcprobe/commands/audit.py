from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from pcprobe.commands import _options as options
from pcprobe.errors import InputError

SHOWN = 12


def command(
    bundle: Annotated[Path | None, Argument(metavar="[DIR]", help="A bundle; by default, the study.")] = None,
    study: options.Study = None,
    config: options.Config = None,
    deep: Annotated[bool, Option("--deep", help="Also evaluate every checkpoint again.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check that the reports follow from the registered plan and the runs."""
    import json
    from dataclasses import asdict

    from pcprobe.pipeline.audit import LIMITS, Check, checklist, manifest_check
    from pcprobe.pipeline.bundle import open_bundle
    from pcprobe.studies.loading import folder_of, from_options

    if bundle and (deep or study or config):
        raise InputError("a bundle has its own settings and no images: give no --study, --config or --deep")
    checks, name = [], None
    try:
        if bundle:
            opened = open_bundle(bundle)
            chosen, folder = opened.study, opened.folder
            checks.append(manifest_check(opened))
        else:
            chosen = from_options(study, config)
            folder = folder_of(chosen)
        name = chosen.name
        checks += checklist(chosen, folder, deep)
    except InputError as error:
        checks.append(Check("readable", "the plan, the ledger and the receipts can be read"))
        checks[-1].fail(bundle or name or "config", str(error))
    passed = not any(check.failures for check in checks)
    if as_json:
        listed = [asdict(check) | {"passed": not check.failures} for check in checks]
        print(json.dumps({"study": name, "passed": passed, "checks": listed, "limits": LIMITS}, indent=2))
    else:
        for check in checks:
            print(f"[{'FAIL' if check.failures else ' ok '}] {check.claim}")
            lines = [f"{failure['file']}: {failure['cause']}" for failure in check.failures]
            if len(lines) > SHOWN:
                lines[SHOWN:] = [f"and {len(lines) - SHOWN} more, which --json lists"]
            for line in lines + [f"note: {note}" for note in check.notes]:
                print(f"       {line}")
        print(f"\nThe audit of {name or bundle or 'the study'} {'passed' if passed else 'FAILED'}.\n{LIMITS}")
    raise Exit(0 if passed else 1)
