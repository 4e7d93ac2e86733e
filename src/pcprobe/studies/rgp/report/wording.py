"""The fixed words of the study's report: its topics, captions and terms."""

from pcprobe.report.document import Term
from pcprobe.report.terms import PLAN_TERMS

#: For each topic: its heading, and how it was measured.
TOPICS = {
    "depth": (
        "Depth",
        "Held-out scores, in units of the training targets' standard deviation, averaged over the problems. "
        "The paper does not describe its data, so these are tests of its claims on other data. "
        "On the bowl, x₁² + x₂², each draw must leave an excess MSE of "
        "2, but an average over draws with different projections can leave less.",
    ),
    "terms": (
        "The length L of the output expansion",
        "From the same fits, and from links of known length. L depends on the basis, which the paper leaves "
        "open, and the hidden layers can take over part of a link.",
    ),
    "collapse": (
        "Collapse",
        "Prior draws with ρ = 1 and e = 0. A draw has collapsed when a layer's variance across inputs is "
        "under a thousandth of the first layer's, and exploded when it is over a thousand times that. The "
        "deep GP is the same model with independent layers. Where neither collapses, nothing is decided.",
    ),
    "asymptotics": (
        "KL rate, free energy and concentration",
        "The rate and the free energy are evaluated at fixed hidden layers, with a Gaussian q on the output "
        "coefficients. Concentration is of full posteriors, on a problem that the model can fit (sine) and "
        "one that it cannot (bowl). On the bowl inf 𝔥 is above 1, which no squared Hellinger distance can "
        "exceed, so only the sine tests that bound.",
    ),
    "selection": ("Variable selection", "Three of ten inputs matter, through each of three links."),
    "responses": (
        "Repetition suppression and mismatch",
        "Surprise is −log p(stimulus | past), and belief change is the KL divergence between successive "
        "posteriors. One tone in ten is a deviant; the control has the same tone among ten equally likely "
        "ones. Neither model sees the order of the past, so neither can learn a sequence.",
    ),
    "spectrum": (
        "The eigenvalue spectrum",
        "The leading principal components of each wide layer's response to handwritten digits, with e = 0. "
        "The panels have different vertical scales.",
    ),
    "peers": (
        "Beside other models",
        "The same splits and scaling for all. For AUROC₂, a prediction is correct if its error is below the "
        "median, and its confidence is minus its predictive standard deviation. The synthetic problems have "
        "constant noise, so there is little to rank.",
    ),
}
CAPTIONS = {
    "depth": "Held-out scores and convergence at each depth. Dotted lines mark 95% coverage and R̂ = 1.05.",
    "terms": "The posterior of L: by problem, its mean by depth, and where the true L is planted.",
    "collapse": "The shares of prior draws that have collapsed or exploded by each layer, and the effective "
    "rank: how many directions the layer's activity spans.",
    "asymptotics": "The KL rate, the free energy and the posterior as the number of rows, n, grows.",
    "responses": "Responses to a repeated stimulus (left), and to a rare one among others (right).",
    "spectrum": "Each layer's eigenvalues by rank, with the paper's 1/n as a dotted line.",
    "peers": "The RGP beside other models. Dotted lines mark 95% coverage, and an AUROC₂ of chance.",
}
TERMS = (
    *PLAN_TERMS,
    Term(
        "Recursive Gaussian process (RGP)",
        "A deep Bayesian model whose layers all apply one shared random function, a Gaussian process (GP). "
        "In a deep GP, each layer has its own.",
        "recursive Gaussian process|RGP|GP",
    ),
    Term("T", "The depth: how many layers there are.", "(?-i:T)"),
    Term("L", "How many basis functions the output is a sum of. The model infers it from the data."),
    Term("r₁", "A parameter of the prior, which sets how much the shared function differs between layers."),
    Term(
        "𝔥",
        "The KL rate: the Kullback–Leibler divergence per row of a model from the truth. Q is the number of "
        "outputs, and n of rows.",
        "𝔥|KL rate",
    ),
    Term("Replicate", "One repeat of every experiment, with its own data and random numbers.", "replicates?"),
    Term(
        "Default prior",
        "The estimator's own, under which a layer bends gently. The paper leaves most of the prior open.",
        "default prior",
    ),
    Term("Free energy", "F, the upper bound on surprise that variational inference minimises."),
    Term("Hellinger distance", "A distance between two distributions, from 0 to 1."),
    Term("Spike variance", "The prior variance of an input's weight when that input is switched off."),
    Term(
        "Repetition suppression and mismatch",
        "The brain's weaker response to a repeated stimulus, and its stronger response to a rare one.",
        "repetition suppression|mismatch",
    ),
    Term(
        "The problems",
        "The sine, bump and softplus are links: functions of one random projection of standard normal "
        "inputs (single-index problems). The bowl is x₁² + x₂². All four have Gaussian noise. Diabetes is "
        "scikit-learn's data set, on which the replicates are folds that share training rows.",
        "sine|bowl|diabetes|single-index|links",
    ),
    Term("Log score", "The mean log density that a model gives to held-out targets. Higher is better."),
    Term("MSE and RMSE", "The mean squared error of prediction, and its root.", "R?MSE"),
    Term("Coverage", "The share of held-out targets that lie in the 95% predictive interval."),
    Term("Chain", "One run of the sampler that draws from the posterior.", "chains?"),
    Term(
        "R̂ and ESS", "R̂ is near 1 if chains agree. ESS is how many independent draws they are worth.", "R̂|ESS"
    ),
    Term("ρ and e", "How smooth the shared function is, and the noise that is added to each layer.", "ρ"),
    Term(
        "AUROC",
        "The chance that a score ranks a positive case above a negative one: a relevant input above an "
        "irrelevant one or, for AUROC₂, a good prediction above a bad one. 0.5 is guessing.",
        "AUROC₂?",
    ),
    Term(
        "SD and SE",
        "The standard deviation between replicates, and the standard error of their mean.",
        "SD|SE",
    ),
)
