"""How a study kept to its plan, and what made its results."""

from collections.abc import Mapping
from typing import Any

from pcprobe.report.document import Bullets, Section


def plan_in_words(about: Mapping[str, Any]) -> str:
    """One sentence, for the summary."""
    if not about["plan"]["registered_sha256"]:
        return "The study has no registered plan, so no verdict is confirmatory."
    if count := len(about["deviations"]):
        listed = "a deviation" if count == 1 else f"{count} deviations"
        return f"The study has {listed} from its registered plan, so no verdict is confirmatory."
    reruns = {each["run"] for each in about["history"]["reruns"]}
    return "The study kept to its registered plan" + (f"; runs repeated: {len(reruns)}." if reruns else ".")


def _provenance(about: Mapping[str, Any], provenance: Mapping[str, Any] | None) -> Bullets:
    plan, history = about["plan"], about["history"]
    facts = [
        f"Hash of the plan that was run: {plan['sha256']}",
        f"Hash of the registered plan: {plan['registered_sha256'] or 'none'}",
    ]
    facts += [f"An earlier plan was amended: {reason}" for reason in plan.get("amendments", [])]
    for code, runs in history["code_versions"].items():
        facts.append(f"Hash of the code that made {len(runs)} of the runs: {code}")
    if environments := history["environments"]:
        facts.append(f"The runs were made on: {'; '.join(environments)}")
    if provenance:
        facts.append(f"Hash of the code that gave the verdicts: {provenance['code']}")
        facts += [f"Hash of its input, {name}: {sha256}" for name, sha256 in provenance["inputs"].items()]
        versions = (f"{name} {version}" for name, version in provenance["versions"].items())
        facts.append(f"Its libraries: {', '.join(versions)}")
    return Bullets("Provenance", facts)


def _rerun(rerun: Mapping[str, Any]) -> str:
    weights = "changed" if rerun["weights_changed"] else "did not change"
    where = f"; it ran {rerun['machine']}" if "machine" in rerun else ""
    return f"{rerun['run']}: {rerun['reason']} (the weights {weights}{where})"


def record_section(about: Mapping[str, Any], provenance: Mapping[str, Any] | None) -> Section:
    """`about` has the `plan`, `deviations` and `history`; `provenance` is that of the verdicts."""
    history = about["history"]
    blocks = [
        Bullets("Deviations from the plan", about["deviations"]),
        Bullets("Reruns", [_rerun(each) for each in history["reruns"]]),
    ]
    if changes := [f"{each['file']}: {each['what']}" for each in history["changed"]]:
        blocks.append(Bullets("Numbers that changed after a verdict existed", changes))
    if history["outside_plan"]:
        blocks.append(
            Bullets("Runs that were made, and are not in the present plan", history["outside_plan"])
        )
    return Section("record", "Deviations and provenance", [*blocks, _provenance(about, provenance)])
