import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from pcprobe.commands import _options as options
from pcprobe.errors import InputError

if TYPE_CHECKING:
    from pcprobe.studies.probe.study import Study

EACH = "A number for every hypothesis, or h1=NUMBER for one. Repeatable."


def command(
    study: options.Study = None,
    config: options.Config = None,
    pilot: Annotated[
        Path | None,
        Option(exists=True, file_okay=False, help="A finished study's folder in results/, or a bundle."),
    ] = None,
    sd: Annotated[list[str] | None, Option(metavar="SD", help=f"The SD over seeds. {EACH}")] = None,
    mean: Annotated[list[str] | None, Option(metavar="MEAN", help=f"The true mean. {EACH}")] = None,
    target: Annotated[float, Option("--power", min=0.5, max=0.999, help="The chance of confirming.")] = 0.8,
    as_json: options.Json = False,
) -> None:
    """Say how many seeds each hypothesis needs, from a pilot study or a stated SD."""
    from pcprobe.studies.loading import from_options
    from pcprobe.studies.probe.study import Study as ProbeStudy
    from pcprobe.studies.six_conditions.power import advice_on_checks
    from pcprobe.studies.six_conditions.study import Study as SixConditions

    plan = from_options(study, config)
    if isinstance(plan, SixConditions):
        if not pilot or sd or mean:
            raise InputError("a study of kind six-conditions takes --pilot FOLDER, and no --sd or --mean")
        found = advice_on_checks(plan, pilot, target)
    elif isinstance(plan, ProbeStudy) and plan.analysis.order:
        found = _advice_on_hypotheses(plan, pilot, target, means=mean or [], sds=sd or [])
    else:
        raise InputError(f"study {plan.name} has no hypotheses")
    if as_json:
        print(json.dumps({"power": target, "planned_seeds": len(plan.seeds), "hypotheses": found}, indent=2))
    else:
        print("\n\n".join(_in_words(result, target) for result in found.values()))


def _advice_on_hypotheses(
    plan: "Study", pilot: Path | None, target: float, *, means: list[str], sds: list[str]
) -> dict[str, dict[str, Any]]:
    from pcprobe.analysis.pilot import pilot_summary
    from pcprobe.analysis.power import advice, assumed
    from pcprobe.analysis.wording import question
    from pcprobe.confidence.metrics import Undefined

    if not pilot and not sds:
        raise InputError("give --pilot FOLDER, or state how much seeds vary with --sd")
    analysis, found = plan.analysis, {}
    keys = [claim.key for claim in analysis.claims]
    mean, sd = _stated("--mean", means, keys), _stated("--sd", sds, keys)
    if min(sd.values(), default=1) <= 0:
        raise InputError("--sd must be above zero")
    summary = pilot_summary(pilot, analysis.scores) if pilot else None
    for claim in analysis.claims:
        try:
            truth = assumed(claim, summary, mean.get(claim.key), sd.get(claim.key))
            result = advice(claim, analysis, truth, target, len(plan.seeds))
        except Undefined as reason:
            result = {"seeds": None, "reason": str(reason)}
        found[claim.key] = {"claim": claim.name, "question": question(claim.contrast)} | result
    return found


def _stated(option: str, texts: list[str], keys: list[str]) -> dict[str, float]:
    """A number that names its hypothesis overrules one that does not."""
    stated: dict[str, float] = {}
    for text in sorted(texts, key=lambda text: "=" in text):
        key, _, number = text.lower().rpartition("=")
        if key and key not in keys:
            raise InputError(f"{option} {text}: there is no {key}; there are {', '.join(keys)}")
        try:
            value = float(number)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"{option} {text}: expected a number, such as 0.01 or h1=0.01")
        stated |= dict.fromkeys([key] if key else keys, value)
    return stated


def _in_words(result: dict[str, Any], target: float) -> str:
    from pcprobe.analysis.power import MAX_SEEDS

    def count(seeds: int | None) -> str:
        return f"{seeds:,} seeds" if seeds else f"more than {MAX_SEEDS:,} seeds"

    lines = [f"{result['claim']}: {result['question']}"]
    if "reason" in result:
        return f"{lines[0]}\n  No answer: {result['reason']}."
    source = f" (from {result['pilot_seeds']} pilot seeds)" if result["pilot_seeds"] else ""
    lines.append(f"Taking a mean of {result['mean']:.3g} and an SD of {result['sd']:.3g}{source}:")
    if result["seeds"]:
        lines.append(
            f"{count(result['seeds'])} give p < {result['level']:.3g} at least {100 * target:g}% of the time."
        )
    else:
        lines.append(f"{MAX_SEEDS:,} seeds are not enough: at this mean the claim is false, or barely true.")
    often = "over 99%" if result["planned_power"] > 0.99 else f"{result['planned_power']:.0%}"
    lines.append(f"The study's {result['planned_seeds']} do so {often} of the time.")
    if result["seeds"] and result.get("cautious_seeds", result["seeds"]) != result["seeds"]:
        cautious = f"{result['cautious_sd']:.3g}, it takes {count(result['cautious_seeds'])}"
        lines.append(f"A pilot may understate the SD. At {cautious}.")
    return "\n  ".join(lines)
