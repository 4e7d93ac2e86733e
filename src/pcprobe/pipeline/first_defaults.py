"""What a stored plan or receipt means when it lacks a key: the key's default on the day it was added.

Format 1 left defaults out, and any record lacks the keys that came after it. Reading those by today's
defaults would let a changed default pass unseen. So add a line here with each new key, and never edit one.
"""

from typing import Any

FIRST_DEFAULTS: dict[str, Any] = {
    # A study, and its data
    "kind": "probe",
    "threads": 1,
    "device": "cpu",
    "size": 32,
    "test_share": 0.2,
    # Conditions, and the settings of a run and of a probe
    "reduction": "mean",
    "tie_image": False,
    "reconstruct_image": False,
    "noise": 0,
    "samples": 1,
    "train_noise": 0,
    "probe_noise": 0,
    "train_samples": 1,
    "probe_cross_entropy": False,
    "cross_entropy": False,
    "kept_epochs": [],
    "seed": 0,
    "movement_clamp": "label",
    "files": [],
    "read_epochs": [],
    "read_noise": [],
    "rule": "papers",
    "loss": "squared_error",
    # Schedules and architectures
    "drop_last": False,
    "warm_up": 0,
    "initial": 1,
    "peak": 1,
    "final": 0,
    "fall": "cosine",
    "activation": "gelu",
    "batch_norm": False,
    "convolutions": 1,
    "channels": [],
    "dense": [],
    # Readings and test sets
    "variance_noise": 0.01,
    "rounded": False,
    "unfamiliar": False,
    # Hypotheses
    "exploratory": False,
    "gates": {},
    "correction": "none",
    # The recursive Gaussian process
    "depth": 1,
    "width": 5,
    "weights": "shared",
    "spike_variance": 0.1,
    "rho": 4.0,
    "slope_scale": 0.1,
    "table": "periodic",
    "sampler": "hmc",
    "n_chains": 4,
    "n_warmup": 300,
    "n_draws": 1000,
    "thin": 1,
    "n_steps": 60,
    "n_temperatures": 1,
    "rho_per_layer": False,
}
"""By the key's own name, wherever it stands. A key that is not here was None."""
USERS_OWN = "options"
"""The keys within this one are the user's, and none of the above."""


def filled(stored: Any, like: Any) -> Any:
    """`stored`, with the first default of each key that only `like` has."""
    if isinstance(stored, dict) and isinstance(like, dict):
        absent = {key: FIRST_DEFAULTS.get(key) for key in like if key not in stored}
        return {
            key: value if key == USERS_OWN else filled(value, like.get(key))
            for key, value in (stored | absent).items()
        }
    if isinstance(stored, list) and isinstance(like, list) and len(stored) == len(like):
        return list(map(filled, stored, like))
    return stored


def without_first_defaults(settings: Any) -> Any:
    """A form of the settings that adding a key does not change, and so is fit to be hashed."""
    if isinstance(settings, dict):
        kept = {key: value for key, value in settings.items() if value != FIRST_DEFAULTS.get(key)}
        return {
            key: value if key == USERS_OWN else without_first_defaults(value) for key, value in kept.items()
        }
    if isinstance(settings, list):
        return list(map(without_first_defaults, settings))
    return settings
