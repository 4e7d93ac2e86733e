"""The section that says how a study kept to its plan, and what made its results."""

from collections.abc import Mapping
from typing import Any

from pcprobe.report.document import Bullets, Section


def record_section(about: Mapping[str, Any], provenance: Mapping[str, Any] | None) -> Section:
    """`about` has the study's `plan`, `deviations` and `history`; `provenance` is that of its verdicts."""
    plan, history = about["plan"], about["history"]
    reruns = [
        f"{each['run']}: {each['reason']} "
        f"(the weights {'changed' if each['weights_changed'] else 'did not change'})"
        for each in history["reruns"]
    ]
    facts = [f"Plan: {plan['sha256']}", f"Registered plan: {plan['registered_sha256'] or 'none'}"]
    facts += [f"Training code: {code} (runs: {len(runs)})" for code, runs in history["code_versions"].items()]
    facts.append(f"Trained on: {'; '.join(history['environments'])}")
    if history["imported"]:
        facts.append(f"Runs imported from a bundle: {', '.join(history['imported'])}")
    if provenance:
        facts.append(f"Code of the tests: {provenance['code']}")
        facts += [f"Their input, {name}: {sha256}" for name, sha256 in provenance["inputs"].items()]
        facts.append(f"Their libraries: {', '.join(map(' '.join, provenance['versions'].items()))}")
    lists = {"Deviations from the plan": about["deviations"], "Reruns": reruns, "Provenance": facts}
    return Section("record", "Deviations and provenance", [Bullets(*each) for each in lists.items()])
