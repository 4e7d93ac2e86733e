"""`pcprobe score`: Type-2 metrics for a user's own file."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from pcprobe.errors import InputError

if TYPE_CHECKING:
    from pcprobe.tables.request import Request
    from pcprobe.tables.trials import Trials

PLOT_FORMATS = (".png", ".svg", ".pdf")
MOST_GROUP_CURVES = 10

Repeated = list[str] | None


class Kind(StrEnum):
    logits = "logits"
    probabilities = "probabilities"
    energies = "energies"


def _option(metavar: str, text: str, **limits: Any) -> typer.models.OptionInfo:
    return Option(metavar=metavar, help=text, **limits)


def command(
    file: Annotated[
        Path, Argument(metavar="FILE", help="CSV, Parquet, .jsonl, .xlsx or .npy; a row per prediction.")
    ],
    confidence: Annotated[Repeated, _option("COL", "A score, higher when surer. Repeat to compare.")] = None,
    correct: Annotated[
        Repeated, _option("COL", "Whether each prediction was right. Once, or once per --confidence.")
    ] = None,
    stimulus: Annotated[Repeated, _option("COL", "The true class. With two classes, adds meta-d'.")] = None,
    response: Annotated[Repeated, _option("COL", "The class that was chosen.")] = None,
    labels: Annotated[Repeated, _option("COL|FILE.npy", "The true classes, for class outputs.")] = None,
    classes: Annotated[
        Repeated, _option("COL", "The columns of logits or probabilities: a pattern like 'p_*', or repeat.")
    ] = None,
    energies: Annotated[
        Repeated,
        _option("COL|FILE.npy", "A probe's energies, named like --classes. The lowest is predicted."),
    ] = None,
    kind: Annotated[Kind | None, Option(help="What the class outputs are. Default: judged by range.")] = None,
    unfamiliar: Annotated[Repeated, _option("LABEL", "The true label of inputs from no known class.")] = None,
    by: Annotated[Repeated, _option("COL", "Also score each group of rows. Repeat to cross.")] = None,
    drop_missing: Annotated[
        bool, Option("--drop-missing", help="Leave out rows that lack a scored value, and count them.")
    ] = False,
    missing: Annotated[
        Repeated, _option("[COL=]TEXT", "Also count this as missing, such as TIMEOUT.")
    ] = None,
    scale: Annotated[
        Repeated, _option("[COL=]LOW-HIGH", "The confidences that mean probability 0 and 1, such as 0-100.")
    ] = None,
    sheet: Annotated[Repeated, _option("NAME", "The sheet to read, if a workbook has several.")] = None,
    coverage: Annotated[float, _option("X", "Report risk at this coverage.", min=0, max=1)] = 0.8,
    risk: Annotated[float, _option("X", "Report coverage at this risk.", min=0, max=1)] = 0.05,
    bins: Annotated[int, _option("N", "Bins for ECE.", min=1, max=10_000)] = 15,
    fit_temperature: Annotated[
        bool, Option("--fit-temperature", help="Fit a temperature to the class outputs.")
    ] = False,
    ratings: Annotated[
        int | None, _option("N", "For meta-d', cut confidence into N quantile bins.", min=2, max=21)
    ] = None,
    padding: Annotated[
        float | None, _option("X", "For meta-d', add X to each count. Default: 1/(2 ratings).", min=0)
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
    plot: Annotated[
        Path | None, _option("FILE", "Draw ROC and risk-coverage curves: .png, .svg or .pdf.")
    ] = None,
) -> None:
    """Measure how well confidence tells correct predictions from errors.

    \b
    pcprobe score trials.csv --correct hit --confidence rating --by subject
    pcprobe score trials.csv --stimulus shown --response key --confidence rating
    pcprobe score outputs.csv --classes 'logit_*' --energies 'energy_*' --labels label
    pcprobe score logits.npy --labels labels.npy
    """
    from pcprobe.confidence.summary import summarise
    from pcprobe.confidence.text import as_text
    from pcprobe.tables.request import Request
    from pcprobe.tables.trials import read_trials

    request = Request(
        path=file,
        sheet=_once("sheet", sheet),
        confidence=confidence or [],
        correct=_outcomes(correct or [], confidence or []),
        stimulus=_once("stimulus", stimulus),
        response=_once("response", response),
        labels=_once("labels", labels),
        classes=classes or [],
        energies=energies or [],
        kind=None if kind is None else kind.value,
        unfamiliar=_once("unfamiliar", unfamiliar),
        by=by or [],
        scale=scale or [],
        drop_missing=drop_missing,
        missing=missing or [],
    )
    _check_files(request)
    _check_columns(request)
    if request.stimulus is None:
        _forbid("without --stimulus", ratings=ratings, padding=padding)
    if request.labels is None:
        _forbid("without --labels", kind=kind, fit_temperature=fit_temperature)
    if plot is not None:
        _check_plot(plot, file)

    trials = read_trials(request)
    summary = summarise(
        trials.predictions,
        groups=trials.groups,
        bins=bins,
        coverage=coverage,
        risk=risk,
        ratings=ratings,
        padding=padding,
        fit_temperature=fit_temperature,
    )
    summary = _with_origin(summary, trials, request)
    if plot is not None:
        _draw(trials, plot)
    typer.echo(json.dumps(summary, indent=2, allow_nan=False) if as_json else as_text(summary))
    if as_json:  # The text shows them itself.
        for warning in trials.warnings:
            typer.echo(f"pcprobe: warning: {warning}", err=True)


def _once(option: str, values: Repeated) -> str | None:
    """Click would keep the last of a repeated option."""
    if values and len(set(values)) > 1:
        raise InputError(f"--{option} can be given only once")
    return values[0] if values else None


def _outcomes(correct: list[str], confidence: list[str]) -> list[str]:
    if len(set(correct)) <= 1:
        return correct[:1]
    if not len(correct) == len(confidence) == len(set(confidence)):
        raise InputError("give --correct once, or once for each of as many different --confidence columns")
    return correct


def _forbid(circumstance: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None and value is not False and value != []:
            raise InputError(f"--{name.replace('_', '-')} cannot be used {circumstance}")


def _check_files(request: "Request") -> None:
    from pcprobe.tables.classes import is_array_file
    from pcprobe.tables.files import check_format

    check_format(request.path)
    for name in (request.labels, *request.energies):
        if name is not None and Path(name).is_file():
            check_format(Path(name))
    if not is_array_file(request.path):
        if (request.labels is not None) != bool(request.classes or request.energies):
            raise InputError("for a table, --labels and --classes or --energies go together")
        if not request.classes:
            _forbid("without --classes", kind=request.kind)
        return
    _forbid(
        "with a .npy file, which has no named columns",
        confidence=request.confidence,
        classes=request.classes,
        by=request.by,
        sheet=request.sheet,
        drop_missing=request.drop_missing,
        missing=request.missing,
    )
    if request.labels is None or not is_array_file(request.labels):
        raise InputError("a .npy file of class outputs needs --labels FILE.npy")
    if len(request.energies) > 1 or not all(map(is_array_file, request.energies)):
        raise InputError("beside a .npy file, --energies must be one .npy file")


def _check_columns(request: "Request") -> None:
    if not request.confidence:
        _forbid("without --confidence", scale=request.scale)
    if request.kind == "energies":
        _forbid("with --kind energies; score one set of energies at a time", energies=request.energies)
    if request.labels is not None:
        _forbid(
            "with --labels, which decides what is correct",
            correct=request.correct,
            stimulus=request.stimulus,
            response=request.response,
        )
    elif request.response is not None and request.stimulus is None:
        raise InputError("--stimulus and --response go together")
    elif request.stimulus is not None and request.response is None and not request.correct:
        raise InputError("--stimulus and either --response or --correct go together")
    elif request.response is not None and len(request.correct) > 1:
        raise InputError("with --response, --correct can be given only once")
    elif not request.confidence or not (request.correct or request.stimulus):
        raise InputError(
            "name the columns to score: --confidence with --correct, --confidence with --stimulus and "
            "--response, or --labels with --classes or --energies"
        )


def _check_plot(plot: Path, file: Path) -> None:
    if plot.exists() and file.exists() and plot.samefile(file):
        raise InputError(f"--plot {plot} would overwrite an input")
    if plot.suffix.lower() not in PLOT_FORMATS:
        raise InputError(f"--plot {plot} must end in one of {', '.join(PLOT_FORMATS)}")
    if not plot.parent.is_dir():
        raise InputError(f"--plot {plot}: the folder {plot.parent} does not exist")


def _with_origin(summary: dict[str, Any], trials: "Trials", request: "Request") -> dict[str, Any]:
    """Add how the file was read to what was computed from it."""
    outputs = trials.predictions.outputs
    origin: dict[str, Any] = {
        "kind": outputs[0].kind if outputs else None,
        "classes": trials.classes,
        "by": ", ".join(request.by),
        "notes": trials.notes,
        "warnings": trials.warnings,
    }
    origin = {key: value for key, value in origin.items() if value}
    if request.drop_missing:
        origin["dropped"] = trials.dropped
        for name, count in trials.dropped_by_group.items():
            summary["groups"][name]["dropped"] = count
    return origin | summary


def _draw(trials: "Trials", path: Path) -> None:
    """A curve per score and group or, when those would be too many to tell apart, per score."""
    from pcprobe.figures.curves import curves_figure

    everything = trials.predictions
    if not trials.groups:
        parts = {"": everything}
    elif len(trials.groups) * len(everything.scores) > MOST_GROUP_CURVES:
        parts = {", all rows": everything}
    else:
        parts = {f", {name}": everything.take(rows) for name, rows in trials.groups.items()}
    curves: dict[str, Any] = {}
    for suffix, part in parts.items():
        part = part.only_familiar()
        if len(part.correct):
            curves |= {name + suffix: (part.correct_for(name), each) for name, each in part.scores.items()}
    curves_figure(curves).savefig(path)
