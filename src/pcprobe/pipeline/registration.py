"""Freeze a plan by its hash."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pcprobe.errors import InputError
from pcprobe.files import (
    FORMAT,
    digest,
    json_bytes,
    read_json,
    require_format,
    write_atomically,
)
from pcprobe.pipeline.job import Folder
from pcprobe.pipeline.receipts import setting_changes
from pcprobe.pipeline.study import BaseStudy


def read_registration(path: Path | None) -> dict[str, Any] | None:
    if not path or not path.exists():
        return None
    record = read_json(path)
    require_format(record, path)
    if missing := {"plan", "sha256", "time", "amends"} - record.keys():
        raise InputError(f"{path} was edited: it has no {', '.join(sorted(missing))}")
    if digest(record.get("plan")) != record.get("sha256"):
        raise InputError(f"{path} was edited: its plan does not have the registered hash")
    return record


def registered_hash(folder: Folder) -> str | None:
    return (read_registration(folder.registration) or {}).get("sha256")


def register(
    study: BaseStudy, present: Path, target: Path, amendment: str | None, seen: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Write the registration, unless the plan is already frozen. An amendment keeps the earlier ones.

    `seen` is what results were known, with the authors' own `statement` of them.
    """
    plan, earlier = study.plan(), read_registration(present)
    changed = plan_changes(study.name, plan, earlier)
    statement = seen and seen["statement"]
    if earlier and statement and statement != (earlier.get("seen") or {}).get("statement"):
        changed.append("the account of what had been seen differs")
    changes = "; ".join(changed)
    if earlier and not changes:
        return earlier
    if earlier and not (amendment and amendment.strip()):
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
        "seen": seen,
        "amends": {"reason": amendment, "registration": earlier} if earlier else None,
    }
    write_atomically(target, json_bytes(record))
    return record


def _change(key: str, old: Any, new: Any) -> str:
    if key.endswith(("seeds", "replicates")) and old and new and set(old) != set(new):
        dropped, extra = sorted(set(old) - set(new)), sorted(set(new) - set(old))
        return f"{key}: " + ", ".join(
            f"{what} {s}" for what, s in (("dropped", dropped), ("extra", extra)) if s
        )
    return f"{key}: registered as {old}, now {new}"


def plan_changes(name: str, plan: dict[str, Any], registration: dict[str, Any] | None) -> list[str]:
    if registration is None:
        return [f"the plan of study {name} is not registered"]
    return [_change(*change) for change in setting_changes(registration["plan"], plan)]


def amendments(registration: dict[str, Any] | None) -> list[str]:
    """Why each earlier plan was replaced, oldest first."""
    amends = registration and registration["amends"]
    return [*amendments(amends["registration"]), amends["reason"]] if amends else []
