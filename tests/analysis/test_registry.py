"""A new readout is one file and one line: the example of docs/readouts.md, in a copy of the package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from analysis.tables import analysis, evaluation
from pydantic import ValidationError
from sklearn.metrics import roc_auc_score

import pcprobe
from pcprobe.analysis.settings import Analysis
from pcprobe.confidence.readouts import READOUTS

ROOT = Path(__file__).parents[2]
DOCS = (ROOT / "docs/readouts.md").read_text()
SCRIPT = """
from pathlib import Path
from analysis.tables import Runs, analysis, evaluation
from pcprobe.analysis.hypotheses import decide
from pcprobe.analysis.settings import Analysis

runs = Runs(Path("runs"), {"pc": [evaluation(seed) for seed in range(3)]})
hypothesis = {"measure": "probe_auroc2", "condition": "pc", "direction": "greater"}
table = runs.robustness(analysis(hypothesis, robustness_readouts=["energy_spread"]))
print(table.set_index("changes")["estimate"]["energy spread"])
print(runs.summary()["energy_spread_auroc2"].mean())
plan = Analysis(**analysis(hypothesis | {"measure": "auroc2", "readout": "energy_spread"}))
print(decide(runs.summary(), plan)["h1"]["mean"])
"""


def test_the_documented_readout_needs_one_file_and_one_line(tmp_path):
    package = shutil.copytree(Path(pcprobe.__file__).parent, tmp_path / "pcprobe")
    registry = package / "confidence/readouts/__init__.py"
    registry.with_name("spread.py").write_text(re.search(r"```python\n(.*?)```", DOCS, re.S)[1])
    registry.write_text(registry.read_text().replace("MODULES = (", 'MODULES = ("spread", '))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT / "tests")])}
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment)
    areas = []
    for seed in range(3):
        table = evaluation(seed)[:100]
        energies = table.filter(regex="^energy").to_numpy(float)
        areas.append(roc_auc_score(energies.argmin(1) == table["label"], energies.mean(1) - energies.min(1)))
    assert list(map(float, printed.split())) == pytest.approx([sum(areas) / 3] * 3)


def test_every_readout_is_documented():
    first_cells = re.findall(r"^\| (`.*?`) \|", DOCS.split("### What they cost")[0], re.M)
    assert sorted(re.findall(r"\w+", " ".join(first_cells))) == sorted(READOUTS)


def test_an_unknown_readout_is_refused_with_those_that_exist():
    with pytest.raises(ValidationError, match="no readout entopy; there are max_probability"):
        Analysis(**analysis(robustness_readouts=["entopy"]))
