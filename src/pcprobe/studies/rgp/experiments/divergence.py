"""The KL divergence rate 𝔥 between two regression models with Gaussian noise."""

import numpy as np

from pcprobe.rgp.model import Array


def kl_rate(squared_error: Array | float, noise: Array | float, true_noise: float, outputs: int) -> Array:
    """Q·[log(σ/σ₀) − ½ + σ₀²/2σ²] + Σ_q E(m_q − m₀q)²/2σ². The paper omits the factor Q."""
    ratio = true_noise / noise
    return 0.5 * (outputs * (ratio - 1 - np.log(ratio)) + squared_error / noise)
