from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pcprobe.commands import _options as options


def command(
    out: Annotated[Path, Argument(metavar="DIR", help="A new folder, or an earlier bundle of this study.")],
    study: options.Study = None,
    config: options.Config = None,
    partial: Annotated[
        bool, Option("--partial", help="Export what is finished of an unfinished study.")
    ] = False,
    checkpoints: Annotated[bool, Option("--checkpoints", help="Include the trained networks.")] = False,
) -> None:
    """Write a bundle that others can audit: tables, reports and a manifest."""
    from pcprobe.pipeline.exporting import export
    from pcprobe.studies.loading import folder_of, from_options

    chosen = from_options(study, config)
    manifest = export(chosen, folder_of(chosen), out, partial=partial, checkpoints=checkpoints)
    size, runs = sum((out / name).stat().st_size for name in manifest["files"]), manifest["runs"]
    finished = f", {runs['finished']} of {runs['planned']} runs" if runs["planned"] else ""
    print(f"{out}: {len(manifest['files'])} files, {size / 1e6:.1f} MB{finished}")
