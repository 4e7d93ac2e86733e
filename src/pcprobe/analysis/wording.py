"""What a hypothesis asks, and how it is decided, in plain words."""

from pcprobe.analysis.scores import METRICS
from pcprobe.analysis.settings import Analysis, Claim, Contrast, ratio_threshold
from pcprobe.confidence.readouts import READOUTS

MEASURES = {
    "delta": "the probe's advantage over softmax (Δ)",
    "movement": "latent movement",
    "upper_movement": "the lesser relative movement of the top two hidden layers",
    "gradient_cosine": "the least cosine of a hidden layer's gradient with backpropagation's",
    "softmax_accuracy": "softmax accuracy",
    "probe_accuracy": "the probe's accuracy",
    "softmax_auroc2": "softmax AUROC₂",
    "probe_auroc2": "the probe's AUROC₂",
}
AGAINST_ANOTHER = {"greater": "higher than", "less": "lower than", "two-sided": "different from"}
AGAINST_A_NUMBER = {"greater": "above", "less": "below", "two-sided": "different from"}


def _number(value: float) -> str:
    return f"{value:g}".replace("-", "−") if value else "zero"


def _relation(contrast: Contrast, words: dict[str, str]) -> str:
    return f"within {contrast.margin:g} of" if contrast.margin else words[contrast.direction]


def _title(readout: str | None) -> str:
    return f"the {READOUTS[readout].title}" if readout else ""


def _metric(contrast: Contrast) -> str:
    return METRICS[contrast.measure].title.format(at=f"{100 * (contrast.at or 0):g}%")


def _compared(contrast: Contrast) -> tuple[str, str]:
    """What is measured, and what is subtracted from it, if anything is."""
    if not contrast.readout:
        what = MEASURES[contrast.measure]
    elif contrast.adds_to:
        added = f"adding {_title(contrast.readout)} to {_title(contrast.adds_to)}"
        what = f"the change in {_metric(contrast)} from {added}"
    else:
        what = f"the {_metric(contrast)} of {_title(contrast.readout)}"
    other = f"that of {_title(contrast.against)}" if contrast.against else ""
    if contrast.reference:
        what = f"the difference between {what} and {other}" if other else what
        return f"{what} in {contrast.condition}", f"that in {contrast.reference}"
    if contrast.against_condition:
        return f"{what} in {contrast.condition}", f"{other} in {contrast.against_condition}"
    return what, other


def question(contrast: Contrast) -> str:
    asked = _question(contrast)
    if not contrast.test_set:
        return asked
    return f"On the test set {contrast.test_set}: {asked[0].lower()}{asked[1:]}"


def _question(contrast: Contrast) -> str:
    what, other = _compared(contrast)
    if threshold := ratio_threshold(contrast):
        side = "more" if contrast.direction == "greater" else "less"
        return f"Is {what} {side} than {threshold:g} times {other}, in every seed?"
    alone = len(contrast.conditions) == 1
    opening = f"In {contrast.condition}, is" if alone else "Is"
    if alone and not contrast.null:
        if contrast.measure == "delta" and contrast.direction in ("greater", "less"):
            better = "better" if contrast.direction == "greater" else "worse"
            return f"{opening} the probe {better} than softmax at knowing when it is right?"
        if contrast.adds_to and contrast.direction == METRICS[contrast.measure].better:
            adds = f"{_title(contrast.readout)} add to {_title(contrast.adds_to)}"
            return f"In {contrast.condition}, does {adds}, by {_metric(contrast)}?"
    if other and not contrast.null:
        return f"{opening} {what} {_relation(contrast, AGAINST_ANOTHER)} {other}?"
    difference = f"{what}, minus {other}," if other else what
    return f"{opening} {difference} {_relation(contrast, AGAINST_A_NUMBER)} {_number(contrast.null)}?"


def _scoring(contrast: Contrast) -> list[str]:
    said = []
    if contrast.readout and METRICS[contrast.measure].better == "less":
        said.append(f"A lower {_metric(contrast)} is better.")
    if contrast.adds_to:
        said.append(
            "The two are combined by weights fitted on other images, and judge softmax's predictions."
        )
    elif contrast.predictions == "softmax":
        said.append("Confidence is scored on softmax's predictions, whatever a readout would predict itself.")
    elif contrast.against:
        said.append("Each readout is scored on its own predictions.")
    if any(score.readout == "ensemble" for score in contrast.scores) or contrast.adds_to == "ensemble":
        said.append("All seeds share one ensemble, so the test takes it as fixed.")
    return said


def rule(claim: Claim, analysis: Analysis) -> str:
    contrast = claim.contrast
    opening = (
        "It has no verdict, being exploratory. It holds if" if claim.exploratory else "It is confirmed if"
    )
    if threshold := ratio_threshold(contrast):
        side = AGAINST_A_NUMBER[contrast.direction]
        return f"{opening} the ratio is {side} {threshold:g} in every seed. There is no statistical test."
    tested = "the mean of the differences within seeds" if _compared(contrast)[1] else "the mean over seeds"
    level = f"p < {analysis.significance:g}"
    if contrast.margin:
        low, high = _number(contrast.null - contrast.margin), _number(contrast.null + contrast.margin)
        test = f"two one-sided t-tests, that {tested} is above {low} and below {high}, both give {level}"
    elif contrast.direction == "two-sided":
        test = f"a two-sided t-test of {tested} against {_number(contrast.null)} gives {level}"
    else:
        side = f"{AGAINST_A_NUMBER[contrast.direction]} {_number(contrast.null)}"
        test = f"a one-sided t-test, that {tested} is {side}, gives {level}"
    if claim in analysis.corrected and len(analysis.corrected) > 1:
        test += f" after Holm's correction for the plan's {len(analysis.corrected)} tests"
    said = [f"{opening} {test}."]
    if analysis.normality:
        said.append(
            "Wilcoxon's signed-rank test is used instead if the seeds do not look normally distributed "
            f"(Shapiro–Wilk p < {analysis.normality:g})."
        )
    return " ".join(said + _scoring(contrast))
