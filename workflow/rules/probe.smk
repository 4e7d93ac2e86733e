"""A study of the probe, stage by stage."""


include: "training.smk"
include: "evaluation.smk"
include: "calibration.smk"
include: "analysis.smk"
include: "runs.smk"
include: "report.smk"


FINAL = [*SAMPLE, *study.verdict_files(), *rules.render_tables.output, *rules.render_page.output]
