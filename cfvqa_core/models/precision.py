"""What `precision = "fast"` means on this machine, told without importing torch."""

import platform
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Literal

Precision = Literal["exact", "fast"]

# An estimate for the form. `benchmarks/speed.py` measures it on a given machine.
EXPECTED_SAVING = 0.4
FIRST_GPU_WITH_BFLOAT16 = 8.0  # NVIDIA's compute capability


def fast_saving() -> float:
    """The share of a local model's time that "fast" should save here; 0 if it would be "exact"."""
    return EXPECTED_SAVING if fast_dtype() else 0.0


@cache
def fast_dtype() -> str | None:
    """The 16-bit type that this hardware computes in. Emulated, it would be slower than 32 bits."""
    if capability := _nvidia_capability():
        return "bfloat16" if capability >= FIRST_GPU_WITH_BFLOAT16 else "float16"
    if sys.platform == "darwin" and platform.machine() == "arm64":
        return "float16"
    return "bfloat16" if _cpu_has_bfloat16() else None


def _nvidia_capability() -> float | None:
    if not _torch_has_cuda():
        return None
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        listed = subprocess.run(query, capture_output=True, text=True, timeout=10, check=True)
        return float(listed.stdout.split()[0])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return None


def _torch_has_cuda() -> bool:
    """A build's name says so, except on PyPI, where only the one for Linux has CUDA."""
    build = version("torch").partition("+")[2]
    return build.startswith("cu") if build else sys.platform == "linux"


def _cpu_has_bfloat16() -> bool:
    if sys.platform == "linux":
        return "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    from numpy._core._multiarray_umath import __cpu_features__

    return bool(__cpu_features__.get("AVX512BF16"))
