"""How a study has departed from its registered plan, by its settings and by its ledger."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from pcprobe.files import digest
from pcprobe.pipeline.job import Folder, Job
from pcprobe.pipeline.ledger import Ledger
from pcprobe.pipeline.registration import amendments, plan_changes, read_registration
from pcprobe.pipeline.study import BaseStudy


def _recorded(checkpoints: dict[str, str | None], ledger: Ledger, plan: str | None) -> dict[str, Any]:
    """`checkpoints` has each planned run's hash, or None if it is unfinished."""
    told: dict[str, Any] = {key: [] for key in ("reruns", "replaced", "imported", "unrecorded")}
    for run, checkpoint in checkpoints.items():
        results = ledger.results(run)
        if checkpoint is None:
            continue
        if not results or results[-1]["checkpoint"] != checkpoint:
            told["unrecorded"].append(run)
            continue
        if results[-1]["event"] == "imported":
            told["imported"].append(run)
        if results[-1]["weights"] != results[0]["weights"]:
            told["replaced"].append(run)
        for before, after in pairwise(results):
            changed = before["weights"] != after["weights"]
            if after["event"] != "imported" or changed:
                reason = after.get("reason") or f"{after['event']} an earlier result"
                told["reruns"].append({"run": run, "reason": reason, "weights_changed": changed})
    tried = {run: results for run in sorted(ledger.by_run) if (results := ledger.results(run))}
    early = [
        run for run, results in tried.items() if plan and any(entry["plan"] != plan for entry in results)
    ]
    return told | {
        "outside_plan": [run for run in tried if run not in checkpoints],
        "before_registration": early,
    }


def history(jobs: Iterable[Job], folder: Folder, plan: str | None) -> dict[str, Any]:
    """What the ledger and the receipts say of the runs."""
    checkpoints, environments = {}, set()
    codes: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        if job.run and (receipt := folder.receipt(job)):
            codes[job.node][receipt["code"]].append(job.run)
            if job.node == "train":
                checkpoints[job.run] = receipt["outputs"].get("checkpoint")
                torch = receipt["versions"].get("torch")
                environments.add(f"{receipt['device']}, {receipt['threads']} threads, torch {torch}")
        elif job.run and job.node == "train":
            checkpoints[job.run] = None
    return _recorded(checkpoints, Ledger(folder), plan) | {
        "code_versions": dict(codes.get("train", {})),
        "mixed_code": {node: len(versions) for node, versions in codes.items() if len(versions) > 1},
        "environments": sorted(environments),
    }


def _some(runs: list[str]) -> str:
    return ", ".join(runs[:4]) + (f" and {len(runs) - 4} more" if len(runs) > 4 else "")


def standing(study: BaseStudy, jobs: Iterable[Job], folder: Folder) -> dict[str, Any]:
    """The `plan`, `deviations` and `history` that every report carries."""
    registration = read_registration(folder.registration)
    registered = registration["sha256"] if registration else None
    told, deviations = history(jobs, folder, registered), plan_changes(study, registration)
    for key, what in (
        ("before_registration", "trained before this plan was registered"),
        ("replaced", "rerun, and no longer with their first weights"),
        ("unrecorded", "not in the ledger"),
    ):
        if told[key]:
            deviations.append(f"{what}: {_some(told[key])}")
    deviations += [
        f"the runs come from {n} versions of the code of {node}" for node, n in told["mixed_code"].items()
    ]
    plan = {"name": study.name, "sha256": digest(study.plan()), "registered_sha256": registered}
    if reasons := amendments(registration):
        plan["amendments"] = reasons
    return {"plan": plan, "deviations": deviations, "history": told}
