"""Each kind of tampering fails the audit, with the file and the cause."""

import hashlib
import json
import shutil

import pandas as pd
import pytest

from pcprobe.pipeline.formats import embedded, encode

READOUTS = "runs/bpc/seed-7/readouts.parquet"


def edit_a_number(project):
    mean = project.report()["mean"]
    project.edit("reports/tiny/h1.json", repr(mean), repr(mean + 1e-4))


def swap_tables(project):
    shutil.copy(project.results / READOUTS.replace("seed-7", "seed-8"), project.results / READOUTS)


def swap_runs(project):
    shutil.copytree(
        project.results / "runs/bpc/seed-8", project.results / "runs/bpc/seed-7", dirs_exist_ok=True
    )


def truncate(project):
    (project.results / READOUTS).write_bytes((project.results / READOUTS).read_bytes()[:-200])


def change_a_threshold(project):
    project.edit("config/preregistration.yaml", "ratio_threshold: 10", "ratio_threshold: 1.5")


def drop_a_ledger_line(index):
    def drop(project):
        lines = (project.results / "ledger.jsonl").read_text().splitlines(keepends=True)
        del lines[index]
        (project.results / "ledger.jsonl").write_text("".join(lines))

    return drop


def forge(project, name, change):
    """Change an output and its receipt alike, as someone who knows the format would."""
    path = project.root / name
    receipt_path = path.parent / "provenance" / f"{path.stem}.json"
    payload = json.loads(path.read_text()) if path.suffix == ".json" else pd.read_parquet(path)
    content = encode(change(payload), path.suffix, embedded(path))
    old, new = (hashlib.sha256(each).hexdigest() for each in (path.read_bytes(), content))
    path.write_bytes(content)
    receipt_path.write_text(receipt_path.read_text().replace(old, new))


TAMPERING = {
    "edited number": (edit_a_number, "reports/tiny/h1.json: mean is"),
    "edited copy": (lambda p: p.edit("reports/h2.json", '"n": 3', '"n": 4'), "reports/h2.json: edited"),
    "swapped table": (swap_tables, f"{READOUTS}: edited, truncated or swapped"),
    "swapped run": (swap_runs, "seed-7/checkpoint.safetensors: made with other settings: seed 8, not 7"),
    "truncated table": (truncate, f"{READOUTS}: edited, truncated or swapped"),
    "deleted table": (lambda p: (p.results / READOUTS).unlink(), f"{READOUTS}: deleted"),
    "dropped seed": (
        lambda p: shutil.rmtree(p.results / "runs/bpc/seed-8"),
        "seed-8: this planned run is missing",
    ),
    "replaced seed": (
        lambda p: p.edit("config/studies/tiny.yaml", "6, 7, 8", "6, 7, 9"),
        "dropped [8], extra [9]",
    ),
    "extra seed": (
        lambda p: shutil.copytree(p.results / "runs/bpc/seed-8", p.results / "runs/bpc/seed-9"),
        "runs/bpc/seed-9: an extra run",
    ),
    "changed threshold": (change_a_threshold, "h3.ratio_threshold: registered as 10.0, now 1.5"),
    "ledger line removed": (drop_a_ledger_line(2), "ledger.jsonl was altered at line 3"),
    "ledger cut short": (drop_a_ledger_line(-1), "ledger.jsonl: it does not record"),
    "forged verdict": (
        lambda p: forge(p, "reports/tiny/h3.json", lambda report: report | {"verdict": "confirmed"}),
        "h3.json: verdict is confirmed, and its inputs give not_confirmed",
    ),
    "forged alpha": (
        lambda p: forge(p, "results/tiny/selection.json", lambda selection: selection | {"alpha_gen": 1e-4}),
        "selection.json: alpha_gen is 0.0001, and its inputs give 1e-05",
    ),
    "forged summary": (
        lambda p: forge(
            p, "results/tiny/summary.parquet", lambda table: table.assign(delta=table["delta"] + 1e-6)
        ),
        "summary.parquet: delta in row 0",
    ),
}


@pytest.mark.parametrize("kind", TAMPERING)
def test_tampering(project, kind):
    tamper, cause = TAMPERING[kind]
    tamper(project)
    failures = project.failures()
    assert any(cause in failure for failure in failures), failures


def test_the_untouched_study_passes_even_the_deep_audit(built):
    output = built.pcprobe("audit", "--deep")
    assert "FAIL" not in output and "11 jobs were run again" in output and "cannot show" in output


def test_the_deep_audit_finds_a_forged_evaluation(project):
    name = "results/tiny/runs/bpc/seed-6/evaluation.parquet"
    forge(project, name, lambda table: table.assign(energy_3=table["energy_3"] * 1.001))
    assert any(f"{name}: energy_3 in row 0" in failure for failure in project.failures("--deep"))


def test_a_changed_threshold_is_reported_and_still_fails_after_rebuilding(project):
    change_a_threshold(project)
    project.snakemake("reports/h3.json")
    report = project.report("h3")
    assert report["threshold"] == 1.5 and not report["confirmatory"]
    assert report["plan"]["sha256"] != report["plan"]["registered_sha256"]
    assert any("ratio_threshold" in failure for failure in project.failures())
    project.pcprobe("register", "--amend", "we looked at the results")
    project.snakemake("reports/h3.json")
    assert "trained before this plan was registered" in project.report("h3")["deviations"][0]
