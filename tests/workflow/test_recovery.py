"""Ordinary detours, such as an edit that is undone or an import that is cut short, lose and hide nothing."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pcprobe.data.sources import is_in
from pcprobe.files import digest, file_digest
from pcprobe.pipeline import ledger, store
from pcprobe.pipeline.bundle import open_bundle
from pcprobe.pipeline.changes import record_changes
from pcprobe.pipeline.importing import import_runs
from pcprobe.pipeline.job import TESTS, Folder, Job
from pcprobe.pipeline.ledger import Ledger
from pcprobe.pipeline.receipts import recorded_jobs
from pcprobe.pipeline.upkeep import unrecorded_replicates

A, B = {"seed": [1, 2], "x": [0.1, 0.2]}, {"seed": [1, 2, 3], "x": [0.1, 0.2, 0.3]}


def folder_in(root):
    return Folder(root / "results", root / "reports")


@pytest.mark.parametrize(
    ("versions", "stands"),
    [
        ([A, B], False),
        ([A, B, A], False),
        ([B, A], True),
        ([B, A, B], False),
        ([A, B, B | {"x": [0.1, 0.2, 0.4]}], True),
        ([A, A | {"x": [0.5, 0.2]}, A | {"x": [0.6, 0.2]}, A | {"x": [0.5, 0.2]}], True),
        ([A, {"seed": [1, 2], "y": [0.1, 0.2]}], False),
        ([A, {"seed": [1, 2], "y": [0.1, 0.3]}], True),
    ],
)
def test_a_change_stands_unless_the_table_is_as_it_once_was_without_one(tmp_path, versions, stands):
    folder, job = folder_in(tmp_path), Job("summarise", {"table": "results/summary.parquet"})
    store.latest_table(folder, TESTS).mkdir(parents=True)
    for n, version in enumerate(versions):
        record_changes(job, {"table": pd.DataFrame(version).to_parquet()}, folder, str(n))
        shutil.rmtree(folder.results / "superseded", ignore_errors=True)
    assert any(not entry["undone"] for entry in Ledger(folder).changes()[-1:]) == stands


def test_an_import_is_mended_by_repeating_it_and_another_name_sheds_no_change(project, tmp_path):
    project.pcprobe("export", "bundle", "--checkpoints")
    bundle, folder = open_bundle(project.root / "bundle"), folder_in(tmp_path)
    change = {"event": "changed", "run": None, "file": "results/summary.parquet", "what": "", "undone": False}
    ledger.append(bundle.folder, change)
    renamed = bundle.study.model_copy(update={"name": "other"})
    import_runs(renamed, folder, bundle)
    (folder / ledger.NAME).unlink()  # It is written last.
    assert set(import_runs(renamed, folder, bundle).values()) == {"imported"}
    assert len(Ledger(folder).changes()) == 1 and store.verdict_existed(folder)

    run = "runs/bpc/seed-8"
    ledger.append(folder, {"event": "requested", "run": run, "reason": "given up"})
    shutil.rmtree(folder.results / run)
    assert import_runs(renamed, folder, bundle)[run] == "imported" and not Ledger(folder).request(run)


def test_a_bundle_and_a_study_may_lie_in_each_other_and_a_users_copy_of_a_report_is_kept(project):
    bundle, copy = project.reports / "bundle", project.root / "reports/h1-submitted.json"
    project.pcprobe("export", bundle)
    shutil.copy(project.reports / "h1.json", copy)
    assert "Nothing to be done" in project.pcprobe("run", "--cores", 1)
    assert copy.exists() and not open_bundle(bundle).faults

    before = len(recorded_jobs(open_bundle(bundle).folder))
    shutil.copytree(project.results, bundle / "results/tiny")
    assert not open_bundle(bundle).faults and len(recorded_jobs(open_bundle(bundle).folder)) == before


def test_a_users_node_may_have_a_setting_with_the_name_of_one_of_the_plans(project):
    assert not any("own_settings" in path.read_text() for path in project.root.glob("re*/**/provenance/*"))
    (project.root / "src/pcprobe/studies/probe/nodes/count.py").write_text(
        "def build(work):\n    return {'table': {'images': work.settings['images']}}\n"
    )
    (project.root / "workflow/local.smk").write_text(
        "rule count:\n"
        "    output: table=f'{REPORTS}/count.json'\n"
        "    log: f'{LOGS}/count.log'\n"
        "    params: node='pcprobe.studies.probe.nodes.count', images=5\n"
        "    run:\n        pipeline.build(input, output, params, log)\n"
    )
    project.snakemake("count")
    assert json.loads((project.reports / "count.json").read_text())["images"] == 5


def test_a_rerun_trains_no_other_run_if_the_fix_changes_alpha(built, project):
    project.edit("src/pcprobe/analysis/selection.py", "candidates.index,", "[1e-4],")
    assert json.loads((built.results / "selection.json").read_text())["alpha_gen"] != 1e-4
    said = project.pcprobe("rerun", "--seed", 8, "--condition", "stdpc-ce", "--reason", "x")
    assert "3 other runs are unfinished or now stale" in said
    assert project.trained()[len(built.trained()) :] == ["runs/stdpc-ce/seed-8"]


def test_the_only_copy_of_the_images_is_not_deleted_to_be_made_again(built, tmp_path):
    project, random = type(built)(tmp_path, "own"), np.random.default_rng(0)
    images = random.integers(0, 255, (120, 8, 8), np.uint8)
    np.savez(tmp_path / "own.npz", images=images, labels=np.arange(120) % 2)
    (tmp_path / "config/studies").mkdir(parents=True)
    data = f"source: npz, train_images: null, sha256: '{file_digest(tmp_path / 'own.npz')}'"
    (tmp_path / "config/studies/own.yaml").write_text(
        f"extends: demo\ndata: {{{data}}}\ndata_dir: own.npz\n"
        "evaluation: {images: 10, registered_images: 10}\n"
    )
    target = ("run", "--cores", 1, "results/own/classes.parquet", "--config", "study=own")
    project.pcprobe(*target)
    for path in (tmp_path / "own.npz", project.results / "classes.parquet"):
        path.unlink()
    assert "own.npz has none" in project.pcprobe(*target, fails=True)
    assert (project.results / "data.safetensors").exists()


@pytest.mark.parametrize(
    ("source", "file"),
    [
        ("cifar10", "cifar-10-batches-bin/test_batch.bin"),
        ("cifar100", "cifar-100-python/meta"),
        ("mnist", "MNIST/raw/t10k-images-idx3-ubyte.gz"),
    ],
)
def test_a_folder_with_one_data_set_is_not_taken_to_have_another(tmp_path, source, file):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).touch()
    assert [s for s in ("cifar10", "cifar100", "mnist", "fashion-mnist") if is_in(s, tmp_path)] == [source]


def test_a_replicate_of_the_first_release_is_known_by_its_numbers(tmp_path):
    with tarfile.open(Path(__file__).with_name("fixtures") / "version-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    folder = Folder(tmp_path / "finished/results/old-rgp", tmp_path / "finished/reports/old-rgp")
    entries = unrecorded_replicates(folder, recorded_jobs(folder))
    tables = [pd.read_parquet(folder.results / f"{entry['run']}.parquet") for entry in entries]
    assert entries and [entry["weights"] for entry in entries] == [digest(t.to_csv()) for t in tables]
