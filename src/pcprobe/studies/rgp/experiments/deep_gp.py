"""A two-layer deep GP by doubly stochastic variational inference, from GPyTorch."""

import torch
from gpytorch import distributions, kernels, likelihoods, means, mlls, settings, variational
from gpytorch.models.deep_gps import DeepGP, DeepGPLayer

from pcprobe.rgp.mixture import Mixture
from pcprobe.rgp.model import Array

HIDDEN = 3
INDUCING = 32
LEARNING_RATE = 0.03
TRAINING_SAMPLES, TEST_SAMPLES = 4, 100


class _Layer(DeepGPLayer):
    def __init__(self, inducing: torch.Tensor, outputs: int | None) -> None:
        batch, inputs = torch.Size([outputs] if outputs else []), inducing.shape[-1]
        q = variational.CholeskyVariationalDistribution(len(inducing), batch_shape=batch)
        strategy = variational.VariationalStrategy(self, inducing.expand(*batch, -1, -1), q)
        super().__init__(strategy, inputs, outputs)
        self.mean = means.LinearMean(inputs, batch) if outputs else means.ConstantMean()
        rbf = kernels.RBFKernel(ard_num_dims=inputs, batch_shape=batch)
        self.kernel = kernels.ScaleKernel(rbf, batch_shape=batch)
        rbf.lengthscale = inputs**0.5
        if outputs:
            # A hidden layer starts as a nearly noiseless projection of unit scale.
            self.kernel.outputscale = 0.05
            self.mean.weights.data /= inputs**0.5
            self.mean.bias.data.zero_()

    def forward(self, x: torch.Tensor) -> distributions.MultivariateNormal:
        return distributions.MultivariateNormal(self.mean(x), self.kernel(x))


class _Network(DeepGP):
    def __init__(self, x: torch.Tensor) -> None:
        super().__init__()
        self.hidden = _Layer(x[torch.randperm(len(x))[:INDUCING]], HIDDEN)
        self.top = _Layer(torch.randn(INDUCING, HIDDEN), None)
        self.likelihood = likelihoods.GaussianLikelihood()

    def forward(self, x: torch.Tensor) -> distributions.MultivariateNormal:
        return self.top(self.hidden(x))


def predict(x: Array, y: Array, x_test: Array, *, steps: int, seed: int) -> Mixture:
    """Train on standardised data with full batches."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    inputs, targets = torch.from_numpy(x), torch.from_numpy(y)
    network = _Network(inputs).double()
    bound = mlls.DeepApproximateMLL(mlls.VariationalELBO(network.likelihood, network, len(y)))
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimiser, [int(0.8 * steps)], 0.2)
    with settings.num_likelihood_samples(TRAINING_SAMPLES):
        for _ in range(steps):
            optimiser.zero_grad()
            (-bound(network(inputs), targets)).backward()
            optimiser.step()
            schedule.step()
    network.eval()
    with torch.no_grad(), settings.num_likelihood_samples(TEST_SAMPLES):
        predictive = network.likelihood(network(torch.from_numpy(x_test)))
        return Mixture(predictive.mean.numpy(), predictive.stddev.numpy())
