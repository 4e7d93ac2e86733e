"""The terms that reports on predictive coding networks use, in plain words."""

from collections.abc import Mapping

from pcprobe.confidence.readouts import READOUTS
from pcprobe.report.document import Term
from pcprobe.report.text import capital

QUESTION = "Does a predictive coding network's energy probe know when it is right better than softmax does?"
DATA_NAMES = {
    "cifar10": "CIFAR-10",
    "cifar100": "CIFAR-100",
    "mnist": "MNIST",
    "fashion-mnist": "Fashion-MNIST",
    "digits": "handwritten digits",
}
PLAN_TERMS = (
    Term(
        "Registered plan",
        "The study's settings and decision rules, frozen before the results are seen. Results that keep to "
        "it are confirmatory.",
        "registered plan|plan was registered|confirmatory",
    ),
    Term("Hash", "A SHA-256 fingerprint, which changes if what it stands for does.", "hash|hashes"),
    Term("Imported", "Made in another folder, perhaps on another machine, and brought in with its records."),
    Term("Unchecked", "Made by other code, and the present code was not shown to give the same result."),
    Term("Ledger", "The study's log of every run that was made, imported or repeated."),
)
NETWORK_TERMS = (
    Term(
        "Predictive coding (PC)",
        "A network whose layers predict each other. Its energy is the total error of those predictions.",
        "predictive coding|PC",
    ),
    Term(
        "Energy probe",
        "It holds the output at each class in turn and picks the class whose energy is lowest. Its "
        "confidence is the gap to the next lowest, the energy margin.",
        "probe",
    ),
    Term("Softmax", "The usual readout: class probabilities from one forward pass."),
    Term(
        "AUROC₂",
        "The chance that a readout is more confident on one of its right answers than on one of its errors. "
        "0.5 is guessing and 1 is perfect.",
    ),
    Term("Δ", "The probe's AUROC₂ minus softmax's. Above 0, the probe knows better when it is right."),
    Term("Seed", "It fixes a run's random choices. A run trains one condition with one seed.", "seeds?"),
    Term(
        "Latents",
        "The hidden layers' activities. Settling moves them from their values in a forward pass, h, to "
        "values of lower energy, z*. Movement is how far they go.",
        r"latents?|movement|settl(?:e|es|ed|ing)",
    ),
    Term("Clamp", "The class at which the output is held while the network settles.", "clamp(?:s|ed)?"),
    Term("Logits", "The outputs of a forward pass, before softmax turns them into probabilities.", "logits?"),
    Term("Baseline", "The score that stands for softmax's confidence, against which the probe is judged."),
    Term(
        "By margin",
        "With softmax's confidence taken as its largest probability minus the second.",
    ),
    Term("SD", "The standard deviation between seeds."),
    Term(
        "Interval over seeds",
        "A 95% t interval for the mean. It allows for the choice of seeds, but not of test images.",
        r"intervals? over (?:\w+ )?seeds",
    ),
    Term(
        "Interval over seeds and images",
        "A 95% bootstrap interval, which resamples the test images as well as the seeds. It can therefore "
        "differ from the interval over seeds for the same quantity.",
        r"resampl\w+ (?:both )?seeds and images",
    ),
    Term("Post hoc", "Not a test in the plan, so it changes no verdict."),
    Term(
        "Temperature",
        "A number that the logits are divided by. It changes softmax's confidence, but not its answers.",
        "temperatures?|rescaling",
    ),
    Term(
        "Generative and discriminative energy",
        "The errors of the top-down and of the bottom-up predictions. α_gen and α_disc are their weights.",
        "(?:generative|discriminative) (?:energy|loss)|α(?:_gen)?",
    ),
    Term("Epoch", "One pass through the training images.", "epochs?"),
    Term(
        "Solver",
        "The code that settles the network. “literal” takes every step as defined; the others are quicker, "
        "and are checked against it in each run.",
    ),
)


def data_name(source: str) -> str:
    return DATA_NAMES.get(source, "the study's own data")


def network_terms(descriptions: Mapping[str, str]) -> list[Term]:
    """With the study's own conditions, and every readout but the settled probe, which has its term above."""
    conditions = [Term(name, text) for name, text in descriptions.items()]
    readouts = [
        Term(capital(each.title), each.description) for name, each in READOUTS.items() if name != "probe"
    ]
    return [*PLAN_TERMS, *NETWORK_TERMS, *readouts, *conditions]
