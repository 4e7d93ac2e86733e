"""How a study has departed from its registered plan, by its settings, its receipts and its ledger.

Every report of a verdict carries this review, and is confirmatory only if it finds no deviation.
"""

from collections import defaultdict
from itertools import pairwise
from typing import Any

from pcprobe.files import digest
from pcprobe.pipeline.job import Folder, run_of
from pcprobe.pipeline.ledger import Entry, Ledger
from pcprobe.pipeline.receipts import Receipt, read_receipt, result_hash
from pcprobe.pipeline.registration import amendments, plan_changes, read_registration
from pcprobe.pipeline.study import BaseStudy

REVIEW_KEYS = ("study", "notice", "confirmatory", "plan", "deviations", "history")
"""What the review adds to a verdict's report."""
LISTED = 4


def review_settings(study: BaseStudy) -> dict[str, Any]:
    return study.label() | {"plan": study.plan(), "runs": [run.name for run in study.runs()]}


def _receipts(folder: Folder, run: str) -> list[Receipt]:
    home = folder.results / run
    paths = sorted(home.glob("provenance/*.json")) or [home.parent / "provenance" / f"{home.name}.json"]
    return list(filter(None, map(read_receipt, paths)))


def _rerun(run: str, before: Entry, after: Entry) -> dict[str, Any]:
    reason = after.get("reason") or f"{after['event']} an earlier result"
    rerun = {"run": run, "reason": reason, "weights_changed": before["weights"] != after["weights"]}
    machines = before.get("machine"), after.get("machine")
    if rerun["weights_changed"] and all(machines) and machines[0] != machines[1]:
        rerun["machine"] = "first on {}, then on {}".format(*machines)
    return rerun


def _of_runs(receipts: dict[str, list[Receipt]], ledger: Ledger, plan: str | None) -> dict[str, Any]:
    history: dict[str, Any] = {key: [] for key in ("reruns", "replaced", "imported", "unrecorded")}
    for run, own in receipts.items():
        results = ledger.results(run)
        if not own or (not results and own[0]["format"] == 1 and own[0]["node"] == "rgp_replicate"):
            continue  # Format 1 kept no ledger of replicates.
        if not results or results[-1]["checkpoint"] not in map(result_hash, own):
            history["unrecorded"].append(run)
            continue
        if results[-1]["event"] == "imported":
            history["imported"].append(run)
        if results[-1]["weights"] != results[0]["weights"]:
            history["replaced"].append(run)
        for before, after in pairwise(results):
            if after["event"] != "imported" or before["weights"] != after["weights"]:
                history["reruns"].append(_rerun(run, before, after))
    tried = {run: results for run in sorted(ledger.by_run) if (results := ledger.results(run))}
    history["outside_plan"] = [run for run in tried if run not in receipts]
    history["before_registration"] = [
        run for run, results in tried.items() if plan and any(entry["plan"] != plan for entry in results)
    ]
    return history


def _of_code(receipts: dict[str, list[Receipt]], ledger: Ledger) -> dict[str, Any]:
    """Runs are mixed if the code does not reproduce some that are kept, and others are by other code."""
    versions: dict[str, list[str]] = defaultdict(list)
    kept: dict[str, set[str]] = defaultdict(set)
    others: dict[str, set[str]] = defaultdict(set)
    unchecked, machines = [], set()
    for run, own in receipts.items():
        result = (ledger.result(run) or {}).get("checkpoint", "")
        doubted = (ledger.kept(run, result) or {}).get("nodes", ())
        for receipt in own:
            (kept if receipt["node"] in doubted else others)[receipt["node"]].add(receipt["code"])
            if result_hash(receipt) == result:
                versions[receipt["code"]].append(run)
                machines.add(machine_of(receipt))
        if any(receipt["node"] in doubted for receipt in own):
            unchecked.append(run)
    return {
        "code_versions": dict(versions),
        "unchecked": unchecked,
        "mixed_code": {
            node: len(codes | others[node]) for node, codes in kept.items() if others[node] - codes
        },
        "environments": sorted(machines),
    }


def _of_hardware(receipts: dict[str, list[Receipt]]) -> dict[str, Any]:
    """The runs that were made on each device, and with each solver."""
    devices: dict[str, list[str]] = defaultdict(list)
    solvers: dict[str, list[str]] = defaultdict(list)
    for run, own in receipts.items():
        if not own:
            continue
        first = own[0]  # The checkpoint's receipt, if there is one.
        devices["chosen by its command" if first["node"] == "run_command" else first["device"]].append(run)
        if solver := first["facts"].get("solver"):
            solvers[solver].append(run)
    return {"devices": dict(devices), "solvers": dict(solvers)}


def machine_of(receipt: Receipt) -> str:
    device = " ".join(filter(None, (receipt["device"], receipt.get("instructions"))))
    return f"{device}, {receipt['threads']} threads, torch {receipt['versions'].get('torch')}"


def _changed_numbers(folder: Folder, ledger: Ledger, runs: list[str]) -> list[dict[str, str]]:
    """The study's files whose numbers are not those that they had when there first was a verdict."""
    latest, planned = {entry["file"]: entry for entry in ledger.changes()}, {None, *runs}
    return [
        {"file": name, "what": entry["what"]}
        for name, entry in sorted(latest.items())
        if not entry["undone"] and run_of(name) in planned and (folder / name).exists()
    ]


def _some(names: list[str]) -> str:
    more = f" and {len(names) - LISTED} more" if len(names) > LISTED else ""
    return ", ".join(names[:LISTED]) + more


def _deviations(history: dict[str, Any]) -> list[str]:
    lists = {
        "trained before this plan was registered": history["before_registration"],
        "made under an earlier plan, and left out of this one": [
            run for run in history["outside_plan"] if run in history["before_registration"]
        ],
        "rerun, and no longer with their first weights": history["replaced"],
        "not in the ledger": history["unrecorded"],
    }
    found = [f"{what}: {_some(runs)}" for what, runs in lists.items() if runs]
    for rerun in history["reruns"]:
        if "machine" in rerun and rerun["run"] in history["replaced"]:
            found.append(f"{rerun['run']} ran {rerun['machine']}, which round differently")
    for node, count in history["mixed_code"].items():
        found.append(f"the runs come from {count} versions of the code of {node}")
    if files := [change["file"] for change in history["changed"]]:
        found.append(f"numbers changed after a verdict existed: {_some(files)}")
    return found


def reviewed(verdict: dict[str, Any], found: dict[str, Any]) -> dict[str, Any]:
    """The report of a verdict, given what `review` found."""
    confirmatory = not found["deviations"] and not verdict.get("exploratory")
    head = {"study": found["study"], "notice": found["notice"], "confirmatory": confirmatory}
    return {key: value for key, value in (head | verdict | found).items() if key != "provenance"}


def review(folder: Folder, *, study: str, notice: str | None, plan: dict, runs: list[str]) -> dict[str, Any]:
    """The study's label, `plan`, `deviations` and `history`."""
    registration, ledger = read_registration(folder.registration), Ledger(folder)
    registered = registration["sha256"] if registration else None
    receipts = {run: _receipts(folder, run) for run in runs}
    history = _of_runs(receipts, ledger, registered) | _of_code(receipts, ledger) | _of_hardware(receipts)
    history["changed"] = _changed_numbers(folder, ledger, runs)
    changes = plan_changes(study, plan, registration)
    # A plan that was registered before some key existed is the same plan, though it would hash otherwise now.
    hashes = {
        "name": study,
        "sha256": digest(plan) if changes else registered,
        "registered_sha256": registered,
    }
    if reasons := amendments(registration):
        hashes["amendments"] = reasons
    deviations = changes + _deviations(history)
    return {"study": study, "notice": notice, "plan": hashes, "deviations": deviations, "history": history}
