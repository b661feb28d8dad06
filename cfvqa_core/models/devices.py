"""Where models run."""

import torch


def best_device() -> torch.device:
    """A CUDA or Apple GPU when there is one, else the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
