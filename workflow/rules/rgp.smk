"""The recursive Gaussian process: each experiment's replicates, then the verdicts, figures and report."""

from pcprobe.studies.rgp.study import FIGURES, Experiments

# Each node, and its outputs.
NODES = {
    **{
        f"rgp_{name}": [f"{RESULTS}/{name}/replicate-{{replicate}}.parquet"]
        for name in Experiments.model_fields
    },
    "rgp_gather": [f"{RESULTS}/{name}.parquet" for name in Experiments.model_fields],
    "rgp_judge": [f"{REPORTS}/verdicts.json"],
    "rgp_draw": [f"{REPORTS}/figures/{name}.png" for name in FIGURES],
    "rgp_report": [f"{REPORTS}/report.md"],
}


for node, files in NODES.items():

    rule:
        name:
            node
        input:
            flow.needs(files[0]),
        output:
            files,
        log:
            LOGS + "/" + node + ("-{replicate}.log" if "{replicate}" in files[0] else ".log"),
        params:
            why=flow.why,
        message:
            "{params.why}"
        run:
            flow.build(output, log)
