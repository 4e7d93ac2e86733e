"""Run `snakemake --cores 1 reports/h1.json`; choose a study with `--config study=NAME`.

Each rule names its node, a module whose `build` gets the rule's inputs and, as its settings, the other params.
docs/architecture.md says how it is decided what is out of date, and how to add a rule of your own.
"""

from pathlib import Path

from snakemake.utils import min_version

from pcprobe.pipeline.adapter import Pipeline, config_as_typed, exiting_on_bad_input
from pcprobe.pipeline.review import review_settings
from pcprobe.studies.loading import changes_of, folder_of, from_config

min_version("9.27")

with exiting_on_bad_input():
    study = from_config(changes_of(*config_as_typed(workflow)))
folder = folder_of(study)
pipeline = Pipeline(workflow, study, folder)
RESULTS, REPORTS = str(folder.results), str(folder.reports)
LOGS = f"{RESULTS}/logs"


include: "workflow/rules/common.smk"
include: f"workflow/rules/{study.kind}.smk"
include: "workflow/rules/review.smk"


rule all:
    input:
        FINAL,
    default_target: True


if Path("workflow/local.smk").exists():

    include: str(Path("workflow/local.smk").resolve())
