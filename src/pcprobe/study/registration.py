"""Freeze a plan by its hash, and tell how a study has departed from it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from pcprobe.artefacts.files import (
    FORMAT,
    differences,
    digest,
    json_bytes,
    read_json,
    require_format,
    write_atomically,
)
from pcprobe.artefacts.job import Folder, Job
from pcprobe.artefacts.ledger import RESULTS, Ledger
from pcprobe.errors import InputError
from pcprobe.study.base import BaseStudy


def read_registration(path: Path | None) -> dict[str, Any] | None:
    if not path or not path.exists():
        return None
    record = read_json(path)
    require_format(record, path)
    if digest(record.get("plan")) != record.get("sha256"):
        raise InputError(f"{path} was edited: its plan does not have the registered hash")
    return record


def registered_hash(folder: Folder) -> str | None:
    return (read_registration(folder.registration) or {}).get("sha256")


def register(study: BaseStudy, present: Path, target: Path, amendment: str | None) -> dict[str, Any]:
    """Write the registration, unless the plan is already frozen. An amendment keeps the earlier ones."""
    plan, earlier = study.plan(), read_registration(present)
    if earlier and earlier["sha256"] == digest(plan):
        return earlier
    if earlier and not (amendment and amendment.strip()):
        changes = "; ".join(plan_changes(study, earlier))
        raise InputError(
            f"study {study.name} is registered with another plan ({changes}). "
            "To replace it and keep the old one on record, give --amend REASON"
        )
    record = {
        "format": FORMAT,
        "study": study.name,
        "sha256": digest(plan),
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "plan": plan,
        "amends": {"reason": amendment, "registration": earlier} if earlier else None,
    }
    write_atomically(target, json_bytes(record))
    return record


def _change(key: str, old: Any, new: Any) -> str:
    if key.endswith("seeds") and old and new:
        dropped, extra = sorted(set(old) - set(new)), sorted(set(new) - set(old))
        return f"{key}: " + ", ".join(
            f"{what} {s}" for what, s in (("dropped", dropped), ("extra", extra)) if s
        )
    return f"{key}: registered as {old}, now {new}"


def plan_changes(study: BaseStudy, registration: dict[str, Any] | None) -> list[str]:
    if registration is None:
        return [f"the plan of study {study.name} is not registered"]
    return [_change(*change) for change in differences(registration["plan"], study.plan())]


def history(training: Iterable[Job], folder: Folder, plan: str | None) -> dict[str, Any]:
    """What the ledger says of the finished runs."""
    ledger, codes = Ledger(folder), defaultdict(list)
    told: dict[str, Any] = {"reruns": [], "imported": [], "unrecorded": [], "before_registration": []}
    for job in training:
        run, receipt = job.run or "", folder.receipt(job)
        if receipt is None:
            continue
        codes[receipt["code"]].append(run)
        results = [entry for entry in ledger.by_run[run] if entry["event"] in RESULTS]
        if not results or results[-1]["checkpoint"] != receipt["outputs"].get("checkpoint"):
            told["unrecorded"].append(run)
            continue
        if results[-1]["event"] == "imported":
            told["imported"].append(run)
        if plan and any(entry["plan"] != plan for entry in results):
            told["before_registration"].append(run)
        for before, after in pairwise(results):
            changed = before["weights"] != after["weights"]
            if after["event"] != "imported" or changed:
                reason = after.get("reason") or f"{after['event']} an earlier result"
                told["reruns"].append({"run": run, "reason": reason, "weights_changed": changed})
    return told | {"code_versions": dict(codes)}


def _some(runs: list[str]) -> str:
    return ", ".join(runs[:4]) + (f" and {len(runs) - 4} more" if len(runs) > 4 else "")


def standing(study: BaseStudy, training: Iterable[Job], folder: Folder) -> dict[str, Any]:
    """The `plan`, `deviations` and `history` that every report carries."""
    registration = read_registration(folder.registration)
    registered = registration["sha256"] if registration else None
    told, deviations = history(training, folder, registered), plan_changes(study, registration)
    for rerun in told["reruns"]:
        if rerun["weights_changed"]:
            deviations.append(f"{rerun['run']} was rerun and its weights changed ({rerun['reason']})")
    if len(told["code_versions"]) > 1:
        deviations.append(f"the runs come from {len(told['code_versions'])} versions of the training code")
    if runs := told["unrecorded"]:
        deviations.append(f"not in the ledger: {_some(runs)}")
    if runs := told["before_registration"]:
        deviations.append(f"trained before this plan was registered: {_some(runs)}")
    plan = {"name": study.name, "sha256": digest(study.plan()), "registered_sha256": registered}
    return {"plan": plan, "deviations": deviations, "history": told}
