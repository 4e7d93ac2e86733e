"""What a hypothesis asks, and how it is decided, in plain words."""

from pcprobe.analysis.settings import Analysis, Contrast

MEASURES = {
    "delta": "the probe's advantage over softmax (Δ)",
    "movement": "latent movement",
    "softmax_accuracy": "softmax accuracy",
    "probe_accuracy": "the probe's accuracy",
    "softmax_auroc2": "softmax AUROC₂",
    "probe_auroc2": "the probe's AUROC₂",
}


def question(contrast: Contrast) -> str:
    greater, what = contrast.direction == "greater", MEASURES[contrast.measure]
    if threshold := getattr(contrast, "ratio_threshold", None):
        times = f"{'more' if greater else 'less'} than {threshold:g} times"
        return f"Is {what} in {contrast.condition} {times} that in {contrast.reference}, in every seed?"
    if contrast.reference:
        higher = "higher" if greater else "lower"
        return f"Is {what} in {contrast.condition} {higher} than that in {contrast.reference}?"
    if contrast.measure == "delta":
        better = "better" if greater else "worse"
        return f"In {contrast.condition}, is the probe {better} than softmax at knowing when it is right?"
    return f"In {contrast.condition}, is {what} {'above' if greater else 'below'} zero?"


def rule(contrast: Contrast, analysis: Analysis, exploratory: bool) -> str:
    opening = "It has no verdict, being exploratory. It holds if" if exploratory else "It is confirmed if"
    side = "above" if contrast.direction == "greater" else "below"
    if threshold := getattr(contrast, "ratio_threshold", None):
        return f"{opening} the ratio is {side} {threshold:g} in every seed. There is no statistical test."
    tested = "the mean of the differences within seeds" if contrast.reference else "the mean over seeds"
    return (
        f"{opening} a one-sided t-test, that {tested} is {side} zero, gives p < {analysis.significance:g}. "
        "Wilcoxon's signed-rank test is used instead if the seeds do not look normally distributed "
        f"(Shapiro–Wilk p < {analysis.normality:g})."
    )
