"""Run `snakemake --cores 1 reports/h1.json`; choose a study with `--config study=NAME`."""

from snakemake.utils import min_version

from pcprobe.pipeline.flow import Flow

min_version("9.27")

flow = Flow(workflow, config)
RESULTS, REPORTS = flow.results, flow.reports
LOGS = f"{RESULTS}/logs"


rule all:
    input:
        flow.files(),
        flow.selected_reports(),


if flow.study.kind == "probe":

    include: "workflow/rules/training.smk"
    include: "workflow/rules/runs.smk"
    include: "workflow/rules/analysis.smk"
    include: "workflow/rules/report.smk"

else:

    include: f"workflow/rules/{flow.study.kind}.smk"


onstart:
    flow.start()
