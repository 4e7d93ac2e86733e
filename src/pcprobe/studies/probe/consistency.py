"""Whether the sections of a study of the probe fit together. A fault is a ValueError that names its key."""

from typing import TYPE_CHECKING

from pcprobe.network.readings import Grid
from pcprobe.studies.probe.readings import faults_of_contrast, faults_of_test_sets

if TYPE_CHECKING:
    from pcprobe.studies.probe.study import Study

LEAST_TO_CHOOSE_ON = 50


def require_consistent(study: "Study") -> None:
    _sections_agree(study)
    _asks_no_softmax_without_logits(study)
    _can_be_read(study)


def _sections_agree(study: "Study") -> None:
    sweep = study.calibration
    if sweep and (shared := sorted(set(sweep.seeds) & set(study.seeds))):
        raise ValueError(f"calibration.seeds: {shared} are also among the main seeds")
    if len(study.calibrated) != bool(sweep):
        raise ValueError("calibration: it needs exactly one condition with `alpha_gen: calibrated`")
    if study.evaluation.registered_images > study.evaluation.images:
        raise ValueError("evaluation.registered_images: more than evaluation.images")
    if not study.evaluation.registered_images <= study.evaluation.scored <= study.evaluation.images:
        raise ValueError("evaluation.scored_images: it must lie between registered_images and images")
    for name, condition in study.network_conditions.items():
        if not condition.trains_generator:
            raise ValueError(f"conditions.{name}: with train_steps 0, the probe needs a decoder")
    named = {f"analysis.hypotheses.{name}": each for name, each in study.analysis.hypotheses.items()}
    extra = {f"{key}.supplementary": each.supplementary for key, each in named.items()}
    for key, part in (named | extra | {"temperature": study.temperature}).items():
        for field in ("condition", "reference", "against_condition", "match"):
            if (value := getattr(part, field, None)) and value not in study.conditions:
                raise ValueError(f"{key}.{field}: there is no condition {value}")
    spare = study.evaluation.scored - study.evaluation.registered_images
    if spare < LEAST_TO_CHOOSE_ON and any(each.readout == "best_baseline" for each in study.analysis.scores):
        raise ValueError(
            f"evaluation: best_baseline is chosen on images that are not registered, so images must "
            f"exceed registered_images by at least {LEAST_TO_CHOOSE_ON}"
        )


def _asks_no_softmax_without_logits(study: "Study") -> None:
    needing = [study.temperature.condition, study.temperature.match] if study.temperature else []
    for claim in study.analysis.claims:
        contrast = claim.contrast
        if contrast.measure in ("delta", "softmax_accuracy", "softmax_auroc2"):
            needing += contrast.conditions
    for name in needing:
        if name in study.network_conditions and not study.condition(name).has_logits:
            raise ValueError(f"conditions.{name}: its rule has no logits, so nothing can measure its softmax")


def _can_be_read(study: "Study") -> None:
    test_sets, networks = study.test_sets or {}, study.network_conditions
    for fault in faults_of_test_sets(test_sets, study.data):
        raise ValueError(fault)
    for claim in study.analysis.claims:
        for fault in faults_of_contrast(claim.contrast, test_sets, networks):
            raise ValueError(f"analysis.hypotheses.{claim.key}: {fault}")
    grid = study.evaluation.grid or Grid()
    if any(grid.noise or ()) and any(each.rule == "error_based" for each in networks.values()):
        raise ValueError("evaluation.grid.noise: error-based PC settles without noise")
    if grid.epochs and not any(study.kept_epochs(name) == grid.epochs for name in networks):
        raise ValueError("evaluation.grid.epochs: they must come before the last, which is always read")
