"""The predecessor paper: each network is read at several epochs and levels of noise."""


include: "training.smk"
include: "report.smk"


for node, table, network in (
    ("evaluate_series", "evaluation", True),
    ("read_series", "readouts", False),
    ("dissect", "dissection", True),
):

    rule:
        name:
            node
        input:
            flow.needs(RUN + "/" + table + ".parquet"),
        output:
            RUN + "/" + table + ".parquet",
        log:
            LOGS + "/{name}/" + node + ".log",
        threads: flow.study.threads if network else 1
        resources:
            **(GPU if network else {}),
        priority: 1
        params:
            why=flow.why,
        message:
            "{params.why}"
        run:
            flow.build(output, log)
