"""Where models run."""

import torch

from cfvqa_core.base.errors import UserError


def best_device() -> torch.device:
    """A CUDA or Apple GPU when there is one, else the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has 16-bit arithmetic; emulated, it is slower than 32-bit."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def find_device(name: str) -> torch.device:
    """The one that a model file names, if this machine has it."""
    if name == "auto":
        return best_device()
    device = torch.device(name)
    if (device.index or 0) >= torch.get_device_module(device).device_count():
        raise UserError(
            f"torch finds no device {name!r} here. Change `device` in the model file, or leave it out."
        )
    return device


def fast_dtype(device: torch.device) -> str | None:
    """The 16-bit type that the device computes in, if it has one."""
    if has_bfloat16(device):
        return "bfloat16"
    return None if device.type == "cpu" else "float16"
