from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pcprobe.commands import _options as options
from pcprobe.errors import InputError


def _refuse_unused(changes: dict[str, Any], conditions: set[str]) -> None:
    """The table is given, so only its analysis can be changed, and which conditions it has."""
    unused = []
    for key, value in changes.items():
        if key == "conditions":
            unused += [f"conditions.{name}" for name in value if value[name] and name in conditions]
        elif key != "analysis" and not (key in ("calibration", "temperature") and value is None):
            unused.append(key)
    if unused:
        raise InputError(
            f"--config: {', '.join(unused)} would have no effect on a table that is already made. "
            "analyse takes changes to analysis, and conditions that are added or removed"
        )


def command(
    table: Annotated[Path, Argument(help="CSV or Parquet with the columns of summary.parquet.")],
    out: Annotated[Path, Option(file_okay=False, help="The folder for h1.json and its fellows.")],
    study: options.Protocol = "cifar10",
    config: options.Config = None,
) -> None:
    """Test the hypotheses on a table with a row per condition and seed."""
    from pcprobe.analysis.external_summary import tidy_summary
    from pcprobe.analysis.hypotheses import decide, verdict_line
    from pcprobe.files import file_digest, write_atomically
    from pcprobe.pipeline.code import code_hash
    from pcprobe.pipeline.formats import encode, report_origin
    from pcprobe.pipeline.job import Job
    from pcprobe.pipeline.review import review, reviewed
    from pcprobe.pipeline.runner import describe
    from pcprobe.studies.loading import changes_of, folder_of, from_options, network_study
    from pcprobe.studies.probe.study import Study
    from pcprobe.tables import read_table

    plan = from_options(study, config)
    if not isinstance(plan, Study):
        raise InputError(f"study {plan.name} is of kind {plan.kind}, which has no hypotheses to test")
    if changes := changes_of(config):
        _refuse_unused(changes, set(network_study(plan.name).conditions))
    if "workflow" in map(report_origin, out.glob("h*.json")):
        raise InputError(f"{out} holds the reports of a workflow run; choose another folder")
    for path in (out / f"{name}.json" for name in plan.analysis.order):
        if path.exists() and report_origin(path) is None:
            raise InputError(
                f"{path} is not a report of pcprobe's, so it is not replaced; choose another folder"
            )
    summary = tidy_summary(
        read_table(table), list(plan.conditions), [score.column for score in plan.analysis.scores]
    )
    found = plan.model_copy(update={"seeds": tuple(sorted(set(summary["seed"].tolist())))})
    context: dict = review(folder_of(plan), study=plan.name, notice=None, plan=found.plan(), runs=[])
    context["study"] = table.stem
    context["deviations"].append("the table comes from outside the workflow, so its protocol is unchecked")
    job = Job("test_hypothesis", {}, settings={"analysis": plan.analysis.plain()})
    provenance = describe(job, {"summary": file_digest(table)}, code_hash())
    for name, verdict in decide(summary, plan.analysis).items():
        report = reviewed(verdict, context)
        write_atomically(out / f"{name}.json", encode(report, ".json", provenance))
        print(f"{name.upper()}, {report['quantity']}: {verdict_line(report)}")
