import copy

import pytest
import torch
from torch import nn

from cfvqa_core.models import kernels


@pytest.fixture
def networks(monkeypatch):
    """A network, and its copy on oneDNN whether or not that is faster here."""
    if "oneDNN" not in kernels.trial_seconds(torch.float32):
        pytest.skip("this build of torch has no oneDNN")
    monkeypatch.setattr(kernels, "onednn_is_faster", lambda dtype, rows: True)
    torch.manual_seed(0)
    plain = nn.Sequential(nn.Linear(24, 40), nn.GELU(), nn.Linear(40, 8, bias=False))
    packed = copy.deepcopy(plain)
    kernels.use_fastest_linear(packed)
    return plain, packed


@pytest.mark.parametrize("shape", [(24,), (1, 24), (2, 7, 24), (2, 3, 5, 24)])
@torch.no_grad()
def test_packed_layers_give_the_same_results(networks, shape):
    plain, packed = networks
    inputs = torch.randn(shape[::-1]).permute(*reversed(range(len(shape))))  # not contiguous
    assert torch.allclose(packed(inputs), plain(inputs), atol=1e-5)


def test_gradients_pass_through_packed_layers(networks):
    inputs = torch.randn(3, 24, requires_grad=True)
    plain, packed = (torch.autograd.grad(each(inputs).sum(), inputs)[0] for each in networks)
    assert torch.equal(plain, packed)


@pytest.mark.parametrize(
    ("seconds", "chosen"),
    [
        ({"default": 1.8, "oneDNN": 1}, True),
        ({"default": 1.05, "oneDNN": 1}, False),
        ({"default": 0.8, "oneDNN": 1}, False),
        ({"default": 1}, False),
    ],
)
def test_onednn_is_chosen_only_where_it_is_clearly_faster(monkeypatch, seconds, chosen):
    monkeypatch.setattr(kernels, "trial_seconds", lambda dtype, rows: seconds)
    assert kernels.onednn_is_faster.__wrapped__(torch.float32, 577) is chosen


@pytest.mark.parametrize("widened", [True, False])
def test_16_bit_attention_is_the_same_by_either_kernel(monkeypatch, widened):
    monkeypatch.setattr(kernels, "_attends_faster_in_32_bits", lambda dtype: widened)
    torch.manual_seed(0)
    parts = torch.randn(3, 1, 2, 9, 8).bfloat16()
    mixed = kernels.attend(*parts)
    assert mixed.dtype == torch.bfloat16
    assert torch.allclose(mixed.float(), kernels.attend(*parts.float()), atol=0.03)
