"""What judges the generator in training: frozen ResNet-18 features, and a discriminator on them."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

# Not the ResNet-50 that the benchmark measures with: training on the measure would flatter it.
REPOSITORY = "timm/resnet18.a1_in1k"
REVISION = "491b427b45c94c7fb0e78b5474cc919aff584bbf"
CHANNELS = (64, 128, 256)


class Features:
    """The first three stages of ResNet-18, with batch norm folded into the convolutions."""

    def __init__(self, device: torch.device) -> None:
        path = hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION)
        state = load_file(path, device=str(device))
        self.layers = {}
        for key, weight in state.items():
            if weight.ndim == 4:
                name = key.removesuffix(".weight")
                norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
                scale = state[f"{norm}.weight"] / (state[f"{norm}.running_var"] + 1e-5).sqrt()
                bias = state[f"{norm}.bias"] - state[f"{norm}.running_mean"] * scale
                folded = weight * scale[:, None, None, None]
                self.layers[name] = folded.contiguous(memory_format=torch.channels_last), bias

    def __call__(self, images: torch.Tensor) -> list[torch.Tensor]:
        """One map a stage, of unit length at each position, from [N, 3, H, W] in 0..1."""
        maps = functional.max_pool2d(
            self._conv("conv1", (images - 0.45) / 0.226, 2).relu(), 3, 2, 1
        )
        stages = []
        for stage in (1, 2, 3):
            for block in (0, 1):
                name, stride = f"layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1
                skip = self._conv(f"{name}.downsample.0", maps, 2) if stride == 2 else maps
                inner = self._conv(f"{name}.conv1", maps, stride).relu()
                maps = (self._conv(f"{name}.conv2", inner, 1) + skip).relu()
            stages.append(maps * torch.rsqrt(maps.square().sum(1, keepdim=True) + 1e-6))
        return stages

    def _conv(self, name: str, maps: torch.Tensor, stride: int) -> torch.Tensor:
        weight, bias = self.layers[name]
        return functional.conv2d(maps, weight, bias, stride, weight.shape[-1] // 2)


class Discriminator(nn.Module):
    """Says how real each position looks, at each stage of the features."""

    def __init__(self) -> None:
        super().__init__()
        self.heads = nn.ModuleList(
            nn.Sequential(
                spectral_norm(nn.Conv2d(channels, 48, 1)),
                nn.LeakyReLU(0.2),
                spectral_norm(nn.Conv2d(48, 48, 3, padding=1)),
                nn.LeakyReLU(0.2),
                nn.Conv2d(48, 1, 1),
            )
            for channels in CHANNELS
        )

    def forward(self, stages: list[torch.Tensor]) -> list[torch.Tensor]:
        pairs = zip(self.heads, stages, strict=True)
        return [head(maps * maps.shape[1] ** 0.5) for head, maps in pairs]
