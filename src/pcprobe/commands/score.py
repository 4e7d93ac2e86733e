"""`pcprobe score`: Type-2 metrics for a user's own file."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pcprobe.errors import InputError

if TYPE_CHECKING:
    from pcprobe.tables.trials import Trials

PLOT_FORMATS = (".png", ".svg", ".pdf")
MOST_GROUP_CURVES = 10


class Kind(StrEnum):
    logits = "logits"
    probabilities = "probabilities"


def _column(text: str) -> typer.models.OptionInfo:
    return Option(metavar="COL", help=text)


def command(
    file: Annotated[Path, Argument(metavar="FILE", help="CSV, Parquet or .npy, with a row per prediction.")],
    correct: Annotated[
        list[str] | None, _column("Whether each prediction was right: 1/0, true/false.")
    ] = None,
    confidence: Annotated[list[str] | None, _column("A score, higher when surer. Repeat to compare.")] = None,
    by: Annotated[list[str] | None, _column("Also score each group of rows. Repeat to cross.")] = None,
    stimulus: Annotated[
        list[str] | None, _column("The true class, of two. With --response, adds meta-d'.")
    ] = None,
    response: Annotated[list[str] | None, _column("The class that was chosen.")] = None,
    labels: Annotated[
        list[str] | None,
        Option(metavar="COL|FILE.npy", help="The true classes, for logits or probabilities."),
    ] = None,
    classes: Annotated[
        list[str] | None, _column("The columns of logits or probabilities: a pattern like 'p_*', or repeat.")
    ] = None,
    kind: Annotated[Kind | None, Option(help="What the class outputs are. Default: judged by range.")] = None,
    bins: Annotated[int, Option(min=1, max=10_000, metavar="N", help="Bins for ECE.")] = 15,
    ratings: Annotated[
        int | None,
        Option(min=2, max=21, metavar="N", help="For meta-d', cut confidence into N quantile bins."),
    ] = None,
    padding: Annotated[
        float | None,
        Option(min=0, metavar="X", help="For meta-d', add X to each count. Default: 1/(2 ratings)."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw ROC and risk-coverage curves: .png, .svg or .pdf.")
    ] = None,
) -> None:
    """Measure how well confidence tells correct predictions from errors.

    \b
    pcprobe score trials.csv --correct hit --confidence rating --by subject
    pcprobe score trials.csv --stimulus shown --response key --confidence rating
    pcprobe score outputs.csv --classes 'logit_*' --labels label
    pcprobe score logits.npy --labels labels.npy
    """
    from pcprobe.confidence.summary import summarise
    from pcprobe.confidence.text import as_text
    from pcprobe.tables import trials
    from pcprobe.tables.classes import is_array_file

    confidence, classes, by = confidence or [], classes or [], by or []
    outcome, shown, chosen, truth = _once(
        correct=correct, stimulus=stimulus, response=response, labels=labels
    )
    if (shown is None) != (chosen is None):
        raise InputError("--stimulus and --response go together")
    if shown is None:
        _forbid("without --stimulus and --response", ratings=ratings, padding=padding)
    if plot is not None:
        _check_plot(plot, [file] if truth is None else [file, Path(truth)])
    if is_array_file(file):
        _forbid("with a .npy file, which has no named columns", confidence=confidence, classes=classes, by=by)
        if truth is None or not is_array_file(truth):
            raise InputError("a .npy file of logits or probabilities needs --labels FILE.npy")
    elif (truth is None) != (not classes):
        raise InputError("for a table, --classes and --labels go together")

    if truth is not None:
        _forbid("with --labels, which decides what is correct", correct=correct, stimulus=stimulus)
        data = trials.read_outputs(file, truth, classes, confidence, kind=kind and kind.value, by=by)
    elif confidence and (correct or stimulus):
        _forbid("without --labels", kind=kind)
        data = trials.read_scores(file, confidence, correct=outcome, stimulus=shown, response=chosen, by=by)
    else:
        raise InputError(
            "name the columns to score: --confidence with --correct, --confidence with --stimulus and "
            "--response, or --classes with --labels"
        )

    about = {"kind": data.kind, "classes": data.classes, "by": ", ".join(by)}
    summary = {key: value for key, value in about.items() if value} | summarise(
        data.predictions, groups=data.groups, bins=bins, ratings=ratings, padding=padding
    )
    if plot is not None:
        _draw(data, plot)
    typer.echo(json.dumps(summary, indent=2, allow_nan=False) if as_json else as_text(summary))


def _once(**options: list[str] | None) -> list[str | None]:
    """Click would keep the last of a repeated option."""
    for name, values in options.items():
        if values and len(set(values)) > 1:
            raise InputError(
                f"--{name} can be given only once; score each set of predictions in its own call"
            )
    return [values[0] if values else None for values in options.values()]


def _forbid(circumstance: str, **options: object) -> None:
    for name, value in options.items():
        if value not in (None, []):
            raise InputError(f"--{name} cannot be used {circumstance}")


def _check_plot(plot: Path, inputs: list[Path]) -> None:
    if plot.exists() and any(each.exists() and plot.samefile(each) for each in inputs):
        raise InputError(f"--plot {plot} would overwrite an input")
    if plot.suffix.lower() not in PLOT_FORMATS:
        raise InputError(f"--plot {plot} must end in one of {', '.join(PLOT_FORMATS)}")
    if not plot.parent.is_dir():
        raise InputError(f"--plot {plot}: the folder {plot.parent} does not exist")


def _draw(data: "Trials", path: Path) -> None:
    """A curve per score and group or, when those would be too many to tell apart, per score."""
    from pcprobe.figures.curves import curves_figure

    everything = data.predictions
    parts = {", all rows" if data.groups else "": everything}
    if data.groups and len(data.groups) * len(everything.scores) <= MOST_GROUP_CURVES:
        parts = {f", {name}": everything.take(rows) for name, rows in data.groups.items()}
    curves = {
        name + suffix: (part.correct, values)
        for suffix, part in parts.items()
        for name, values in part.scores.items()
    }
    curves_figure(curves).savefig(path)
