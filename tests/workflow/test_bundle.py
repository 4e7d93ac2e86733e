"""Export, the audit of a bundle, and import."""

import pandas as pd
import pytest

from pcprobe.pipeline.bundle import open_bundle
from pcprobe.pipeline.code import SHIPPED
from pcprobe.pipeline.freshness import Freshness


@pytest.fixture
def bundle(project):
    project.pcprobe("export", "bundle")
    return project.root / "bundle"


def test_a_bundle_stands_alone_and_has_no_checkpoints_or_labels(project, bundle):
    project.forget_results()
    (project.root / "config/studies/tiny.yaml").unlink()
    project.edit("src/pcprobe/network/training.py", "SAVE_SECONDS = ", "SAVE_SECONDS = 0 + ")
    assert "another version of the code" in project.pcprobe("audit", bundle)
    assert not list(bundle.rglob("*.safetensors")) and (bundle / "h1.json").exists()
    assert not any("label" in pd.read_parquet(path) for path in bundle.rglob("*.parquet"))
    assert not any(
        str(project.root.parent).encode() in path.read_bytes()
        for path in bundle.rglob("*.*")
        if path.is_file()
    )


def test_a_later_version_may_word_a_bundle_otherwise_but_not_change_its_numbers(project, bundle):
    project.edit("src/pcprobe/studies/probe/report/tables.py", "Table 2. Logits", "Table 2. The logits")
    for name, old, new in (
        ("pipeline/review.py", " threads, ", " thread(s), "),
        ("studies/probe/published.yaml", "title: Calibration", "title: Choosing alpha"),
        ("analysis/hypotheses.py", '" − "', '" minus "'),
        ("studies/probe/nodes/summarise.py", 'settings["runs"]])}', 'settings["runs"]]).assign(new=1.5)}'),
        (
            "studies/probe/nodes/tabulate.py",
            "for name, table in tables.items()}",
            'for name, table in tables.items()} | {"new": 0}',
        ),
    ):
        project.edit(f"src/pcprobe/{name}", old, new)
    assert "passed" in project.pcprobe("audit", bundle)
    project.edit("src/pcprobe/analysis/statistics.py", "ddof=1", "ddof=0")
    assert any("h2.json" in failure for failure in project.failures("bundle"))


def test_a_bundle_can_be_a_repository_and_export_keeps_what_is_the_users(project):
    bundle, own = project.root / "bundle", {".git/HEAD": "ref", "README.md": "Ours"}
    for name, text in own.items():
        (bundle / name).parent.mkdir(parents=True, exist_ok=True)
        (bundle / name).write_text(text)
    project.pcprobe("export", "bundle", "--checkpoints")
    own |= {".zenodo.json": "{}", "figures/talk.txt": "notes"}
    for name, text in own.items():
        (bundle / name).write_text(text)
    assert "give --checkpoints" in project.pcprobe("export", "bundle", fails=True)
    project.pcprobe("export", "bundle", "--checkpoints")
    assert {name: (bundle / name).read_text() for name in own} == own
    assert len(list(bundle.rglob("checkpoint.safetensors"))) == 11 and "passed" in project.pcprobe(
        "audit", bundle
    )

    # A colleague has nothing but the bundle, and probes its networks for longer without training any.
    colleague = type(project)(project.root / "colleague")
    colleague.root.mkdir()
    assert "11 imported" in colleague.pcprobe("import", bundle)
    colleague.pcprobe("run", "--cores", 2, "reports/h1.json")
    assert colleague.report()["p"] == project.report()["p"] and colleague.report()["confirmatory"]
    longer = ("--config", "conditions={stdpc-ce: {probe_steps: 20}}")
    colleague.pcprobe("run", "--cores", 2, "reports/h1.json", *longer)
    assert colleague.report()["p"] != project.report()["p"] and colleague.trained() == project.trained()


def test_an_export_that_is_killed_leaves_a_whole_bundle(project, bundle):
    script = (
        "import os, sys, pcprobe.cli\n"
        "sys.addaudithook(lambda event, _: event in ('os.rename', 'shutil.rmtree') and os._exit(1))\n"
        "pcprobe.cli.app(['export', 'bundle'])"
    )
    project.call("python", "-c", script, fails=True)
    assert not open_bundle(bundle).faults


def test_imported_runs_serve_another_analysis(project, bundle):
    project.forget_results()
    more = ("--config", "evaluation={registered_images: 150}")
    said = project.pcprobe("import", bundle, *more)
    assert (
        "9 imported" in said
        and "2 made with other settings (evaluation.parquet: images 120, not 150)" in said
    )
    project.snakemake("reports/h1.json", "reports/tiny/tables/robustness.parquet", *more)
    assert {path.parts[-4] for path in project.results.glob("*/*/*/checkpoint.safetensors")} == {
        "calibration"
    }
    summary = pd.read_parquet(project.results / "summary.parquet")
    assert set(summary["images"]) == {150} and set(summary["movement_images"]) == {120}


def test_a_damaged_bundle_fails_and_is_not_imported(project, bundle):
    project.edit("bundle/h2.json", '"n": 3', '"n": 4')
    (bundle / "runs/bpc/seed-6/readouts.parquet").unlink()
    (bundle / "h5.json").write_text("{}")
    said = "\n".join(project.failures("bundle"))
    for cause in (
        "h2.json: n is 4, and its inputs give 3",
        "readouts.parquet: deleted",
        "h5.json: an extra file",
    ):
        assert cause in said
    project.forget_results()
    assert "nothing was imported" in project.pcprobe("import", bundle, fails=True)


def test_import_restores_the_runs_and_a_seed_can_be_added(built, project, bundle):
    project.forget_results()
    assert len([name for name in project.planned() if "checkpoint" in name]) == 11
    assert "other settings" in project.pcprobe(
        "import", bundle, "--config", "data={train_images: 9}", fails=True
    )
    assert "11 imported" in project.pcprobe("import", bundle)
    assert "11 already here" in project.pcprobe("import", bundle)
    project.snakemake("reports/h1.json")
    assert not list(project.results.rglob("*.safetensors"))
    report = project.report()
    assert report["p"] == built.report()["p"] and report["confirmatory"]
    assert len(report["history"]["imported"]) == 11 and "11 runs were imported" in project.pcprobe("audit")
    project.snakemake("reports/h1.json", "--config", "seeds=[6,7,8,9]")
    assert [path.parent.name for path in project.results.rglob("checkpoint.safetensors")] == ["seed-9"] * 3
    assert project.report()["n"] == 4 and project.report()["deviations"][0] == "seeds: extra [9]"
    assert "results/runs/bpc/seed-6/checkpoint.safetensors" in project.planned(
        "--config", "data={train_images: 9}"
    )


def test_an_unfinished_study_is_exported_only_on_request_and_replaces_no_runs(project, bundle):
    (project.results / "runs/bpc/seed-8/readouts.parquet").unlink()
    assert "--partial" in project.pcprobe("export", "part", fails=True)
    assert "10 of 11 runs" in project.pcprobe("export", "part", "--partial")
    assert "seed-8 is not among your results" in project.pcprobe("export", bundle, "--partial", fails=True)
    assert "not a bundle" in project.pcprobe("export", "config", "--partial", fails=True)
    assert any("seed-8: this planned run is missing" in failure for failure in project.failures("part"))
    project.forget_results()
    project.pcprobe("import", "part")
    assert [name for name in project.planned() if "runs/" in name and "checkpoint" in name] == [
        "results/runs/bpc/seed-8/checkpoint.safetensors"
    ]
    assert "only retraining" in project.snakemake("reports/h1.json", "--forcerun", "read_out", fails=True)
    project.edit(
        "src/pcprobe/confidence/readouts/energies.py", "others.min(axis=1) -", "others.min(axis=1) +"
    )
    project.snakemake("reports/tiny/tables/robustness.parquet", "reports/h1.json")
    report = project.report()
    assert report["deviations"] == ["the runs come from 2 versions of the code of read_out"]
    assert [rerun["run"] for rerun in report["history"]["reruns"]] == ["runs/bpc/seed-8"]


@pytest.mark.parametrize(
    "manifest", sorted(SHIPPED.glob("reports/published/*/manifest.json")), ids=lambda p: p.parent.name
)
def test_published_bundles_open_whole(manifest):

    bundle = open_bundle(manifest.parent)
    state = Freshness(bundle.study, bundle.folder)
    assert not bundle.faults and not any(map(state.own_problem, state.jobs))
    vouched = {(bundle.folder / name) for job in state.jobs for name in (*job.outputs.values(), job.receipt)}
    rest = {name for name in bundle.manifest["files"] if manifest.parent / name not in vouched}
    assert rest <= {"ledger.jsonl", "registration.json"}
