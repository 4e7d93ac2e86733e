import ast
import runpy
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from scripts.check_system import refusal

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_package_that_the_source_imports_is_a_declared_dependency():
    declared = {canonicalize_name(Requirement(line).name) for line in PROJECT["dependencies"]}
    providers = packages_distributions()
    used = {name for path in (ROOT / "src").rglob("*.py") for name in imported_packages(path)}
    outside = used - sys.stdlib_module_names - {"pcprobe"}
    assert {name for name in outside if not declared & {*map(canonicalize_name, providers[name])}} == set()


def test_the_pinned_versions_are_allowed_and_every_dependency_has_a_minimum():
    lines = (ROOT / "envs/constraints.txt").read_text().splitlines()
    pinned = {canonicalize_name(line.split("==")[0]): line.split("==")[1] for line in lines if "==" in line}
    for wanted in map(Requirement, PROJECT["dependencies"]):
        assert pinned[canonicalize_name(wanted.name)] in wanted.specifier
        assert ">=" in {bound.operator for bound in wanted.specifier}, wanted


@pytest.mark.parametrize("minor", range(9, 17))
def test_make_and_pip_accept_the_same_pythons(minor):
    allowed = f"3.{minor}" in SpecifierSet(PROJECT["requires-python"])
    assert allowed == (refusal("Linux", "x86_64", (3, minor)) == "")


@pytest.mark.parametrize(
    ("pretence", "message"),
    [
        ("sys.version_info = (3, 15, 0)", "Python 3.11 to 3.14, and this is 3.15"),
        ("platform.system = lambda: 'Windows'", "this is Windows"),
        (
            "platform.system, platform.machine = lambda: 'Darwin', lambda: 'x86_64'",
            "this is Darwin on x86_64",
        ),
    ],
)
def test_make_refuses_before_it_installs_anything(tmp_path, pretence, message):
    for name in ("Makefile", "pyproject.toml", "envs", "scripts"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "other.py").write_text(
        f"import platform, runpy, sys\n{pretence}\nrunpy.run_path(sys.argv[1], run_name='__main__')"
    )
    command = ["make", "run", f"PYTHON={sys.executable} other.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode and message in result.stderr and not (tmp_path / ".venv").exists()


@pytest.mark.parametrize(
    ("version", "expected"), [("2.14.1+cpu", True), ("2.15.0", False), ("2.140.0", False)]
)
def test_the_private_operator_is_used_only_in_tested_versions_of_torch(monkeypatch, version, expected):
    import torch

    (source,) = (path for path in (ROOT / "src").rglob("*.py") if "_linear_pointwise" in path.read_text())
    monkeypatch.setattr(torch, "__version__", version)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    calls, matrix = [], torch.eye(128)
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", lambda *_: calls.append(1) or matrix, False)
    assert runpy.run_path(source)["product"](matrix, matrix).equal(matrix)
    assert bool(calls) == expected
