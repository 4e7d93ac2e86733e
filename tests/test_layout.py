"""The source and the rules are laid out as docs/architecture.md says."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from itertools import pairwise

import dag

from pcprobe.pipeline.code import PACKAGE, SHIPPED

MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imports(path):
    """Those inside functions too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            yield from (name if name in MODULES else node.module for name in names if node.module in MODULES)


def test_no_module_or_package_is_in_an_import_cycle():
    graph = {name: set(imports(path)) for name, path in MODULES.items() if name != "pcprobe"}
    assert len(list(TopologicalSorter(graph).static_order())) >= len(graph)
    packages = {}
    for name, used in graph.items():
        top = name.split(".")[1]
        packages.setdefault(top, set()).update({each.split(".")[1] for each in used - {"pcprobe"}} - {top})
    order = list(TopologicalSorter(packages).static_order())
    assert order.index("data") < order.index("network") < order.index("studies") < order.index("commands")


def test_no_node_imports_torch_until_it_is_called():
    script = "import sys, pcprobe, pcprobe.pipeline.code as c; list(map(c.node_named, c.node_modules()))\n"
    subprocess.run([sys.executable, "-c", script + "assert 'torch' not in sys.modules"], check=True)


def test_the_documented_graph_has_every_rule_and_only_true_edges(tmp_path):
    jobs = dag.jobs(tmp_path, {"study": "demo", "conditions": {"mine": {"command": ["{seed}", "{output}"]}}})
    noisy = {"noisy": {"corruption": "noise", "severity": 1}}
    jobs += dag.jobs(tmp_path, {"study": "demo", "test_sets": noisy})
    maker = {name: job.node for job in jobs for name in job.outputs.values()}
    true = {(maker[name], job.node) for job in jobs for name in job.needs}
    lines = re.findall(r"^ +(\w+ --> .*)", (SHIPPED / "docs/architecture.md").read_text(), re.MULTILINE)
    drawn = {edge for line in lines for edge in pairwise(line.split(" --> "))}
    assert drawn <= true and {node for edge in drawn for node in edge} == set(maker.values())
