"""Tables, figures, robustness, the comparison with the paper, and the page.

Which of these a study has depends on its plan, so there is a rule for each of its jobs, named after the node.
"""

from pathlib import Path

CATEGORIES = {".html": "Page", ".md": "Tables", ".png": "Figures"}


def reported(job):
    """A job's outputs, with those that a browser can show marked for `snakemake --report`."""
    for name in job.outputs.values():
        path = Path(flow.path(name))
        if category := CATEGORIES.get(path.suffix):
            notice = {"notice": flow.study.notice} if flow.study.notice else {}
            yield report(str(path), category=category, labels={"file": path.name} | notice)
        else:
            yield str(path)


for each in flow.graph:
    if each.node != "test_hypothesis" and any(name.startswith("reports/") for name in each.outputs.values()):

        rule:
            name:
                each.node
            input:
                flow.needs(flow.path(each.name)),
            output:
                list(reported(each)),
            log:
                f"{LOGS}/{each.node}.log",
            params:
                why=flow.why,
            message:
                "{params.why}"
            run:
                flow.build(output, log)
