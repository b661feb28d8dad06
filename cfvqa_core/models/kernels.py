"""Run a network's linear layers and attention with the kernels that are fastest on this CPU.

No rule by maker holds: oneDNN is nearly twice as fast as torch's default on some AMD CPUs, and a
quarter slower on others. So the two are timed, once in each process.
"""

import sys
import time
from collections.abc import Callable, Mapping
from functools import cache, partial

import torch
from torch import nn
from torch.nn import functional

# A layer of a vision transformer: its tokens and its width.
TRIAL_ROWS, TRIAL_WIDTH = 577, 768
TRIAL_HEADS = 12
TRIALS = 5
# With fewer, a 32-bit layer mostly waits for memory, and a packed copy of it would gain little.
FEW_ROWS = 64
# Packed weights take memory, and a near tie would be decided by noise.
WORTHWHILE_GAIN = 1.1
# CPU time ignores other programs, but Windows counts it in steps of 16 ms.
_clock = time.perf_counter if sys.platform == "win32" else time.thread_time


def use_fastest_linear(network: nn.Module, rows: int = TRIAL_ROWS) -> None:
    """Call this last, on a network that is on its device and whose weights will not change.

    `rows` is about how many tokens a layer is given at once.
    Results differ only by rounding. A pass that needs gradients takes torch's usual path.
    """
    for layer in network.modules():
        if type(layer) is not nn.Linear or not layer.weight.is_cpu:
            continue
        if onednn_is_faster(layer.weight.dtype, rows):
            layer.forward = partial(_packed_forward, layer, _pack(layer.weight, rows))  # type: ignore[method-assign]


def attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """Scaled dot-product attention, each tensor [batch, heads, tokens, size]."""
    if query.is_cpu and query.dtype != torch.float32 and _attends_faster_in_32_bits(query.dtype):
        return _attend_in_32_bits(query, key, value)
    return functional.scaled_dot_product_attention(query, key, value)


@cache
def onednn_is_faster(dtype: torch.dtype, rows: int) -> bool:
    seconds = trial_seconds(dtype, rows)
    return "oneDNN" in seconds and seconds["default"] > WORTHWHILE_GAIN * seconds["oneDNN"]


def trial_seconds(dtype: torch.dtype, rows: int = TRIAL_ROWS) -> dict[str, float]:
    """The best time of each kernel that this machine has, on one multiplication of the trial size."""
    inputs = torch.ones(rows, TRIAL_WIDTH, dtype=dtype)
    weight = torch.ones(TRIAL_WIDTH, TRIAL_WIDTH, dtype=dtype)
    bias = torch.ones(TRIAL_WIDTH, dtype=dtype)
    kernels = {"default": partial(functional.linear, inputs, weight, bias)}
    try:
        kernels["oneDNN"] = partial(_multiply, inputs, _pack(weight, rows), bias)
        kernels["oneDNN"]()
    except (AttributeError, RuntimeError):  # this build of torch, or this CPU, lacks it
        kernels.pop("oneDNN", None)
    return _best_seconds(kernels)


@cache
def _attends_faster_in_32_bits(dtype: torch.dtype) -> bool:
    """Torch's attention has kernels of its own, which need not gain from 16 bits as a layer does."""
    parts = torch.ones(3, 1, TRIAL_HEADS, TRIAL_ROWS, TRIAL_WIDTH // TRIAL_HEADS, dtype=dtype)
    seconds = _best_seconds(
        {
            "16": partial(functional.scaled_dot_product_attention, *parts),
            "32": partial(_attend_in_32_bits, *parts),
        }
    )
    return seconds["16"] > WORTHWHILE_GAIN * seconds["32"]


def _attend_in_32_bits(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    mixed = functional.scaled_dot_product_attention(query.float(), key.float(), value.float())
    return mixed.to(query.dtype)


def _best_seconds(kernels: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    rounds = [{name: _seconds(kernel) for name, kernel in kernels.items()} for _ in range(TRIALS)]
    return {name: min(times[name] for times in rounds) for name in kernels}


def _seconds(call: Callable[[], object]) -> float:
    start = _clock()
    call()
    return _clock() - start


def _pack(weight: torch.Tensor, rows: int) -> torch.Tensor:
    if rows < FEW_ROWS and weight.dtype == torch.float32:
        return weight.detach()
    return torch.ops.mkldnn._reorder_linear_weight(weight.detach(), rows)


def _multiply(
    inputs: torch.Tensor, packed: torch.Tensor, bias: torch.Tensor | None
) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")


def _packed_forward(layer: nn.Linear, packed: torch.Tensor, inputs: torch.Tensor) -> torch.Tensor:
    needs_gradient = torch.is_grad_enabled() and (
        inputs.requires_grad or layer.weight.requires_grad
    )
    if needs_gradient:
        return functional.linear(inputs, layer.weight, layer.bias)
    return _multiply(inputs, packed, layer.bias)
