"""Process-wide settings for numerical work."""

import ctypes
import os
import platform

import numpy as np
import torch

from pcprobe.errors import InputError

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def chosen_device(name: str) -> torch.device:
    """`cpu`, `cuda`, or `auto` for CUDA if it is there."""
    if name != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if name == "cuda":
        raise InputError("device: cuda was asked for, but torch finds no CUDA device; use auto or cpu")
    return torch.device("cpu")


def device_name(name: str) -> str:
    cuda = chosen_device(name).type == "cuda"
    return f"cuda ({torch.cuda.get_device_name()})" if cuda else f"cpu ({platform.machine()})"


def prepare(threads: int, device_choice: str = "cpu") -> torch.device:
    torch.set_num_threads(threads)
    if platform.libc_ver()[0] == "glibc":
        # Otherwise glibc returns each activation to the system, and every step pays for its page faults.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
        # NumPy asks for huge pages under a large array. This one is never touched, and later ones get them.
        np.empty(2**29, np.uint8)
    device = chosen_device(device_choice)
    if device.type == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
        # cuDNN's default is TF32, whose errors of 1e-3 are as large as the solver's tolerance.
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.benchmark = False
    return device
