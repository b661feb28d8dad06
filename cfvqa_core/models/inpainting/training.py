"""Train the built-in GAN on photos, against a discriminator on frozen ResNet-18 features."""

import copy
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.region import Region
from cfvqa_core.models.devices import best_device, has_bfloat16
from cfvqa_core.models.inpainting.builtin import CONTEXT
from cfvqa_core.models.inpainting.catalogue import BUILTIN_WEIGHTS
from cfvqa_core.models.inpainting.generator import (
    FORMAT,
    Generator,
    generator_input,
    load_generator,
    shrink,
    surroundings,
)

BATCH = 12
PHOTO_SIDE = 320
CHECKPOINT_STEPS = 100
SIDE = 128  # of the square on which a hole's shape is drawn
# Not the ResNet-50 that the benchmark measures with: training on the measure would flatter it.
REPOSITORY = "timm/resnet18.a1_in1k"
REVISION = "491b427b45c94c7fb0e78b5474cc919aff584bbf"
CHANNELS = (64, 128, 256)


@dataclass(frozen=True)
class Recipe:
    """The weights of the losses beside L1, and the optimiser's step size."""

    perceptual: float
    adversarial: float
    learning_rate: float


def train(
    images: Iterable[Image.Image],
    out: Path,
    steps: int,
    recipe: Recipe,
    start: str | None = None,
    progress: Progress = silent,
) -> None:
    """Write weights to `out` every few steps; the checkpoint beside it resumes a stopped run."""
    if out.suffix != ".safetensors":
        raise UserError(f"{out} must end in .safetensors.")
    out.parent.mkdir(parents=True, exist_ok=True)
    photos = [_reduced(image) for image in images]
    if not photos:
        raise UserError("None of the photos could be read. Name a folder of JPEG or PNG files.")
    device = best_device()
    torch.manual_seed(0)
    generator = (
        load_generator(BUILTIN_WEIGHTS if start == "builtin" else start) if start else Generator()
    )
    generator.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = copy.deepcopy(generator)
    discriminator, features = Discriminator().to(device), Features(device)
    generator_steps = torch.optim.AdamW(generator.parameters(), betas=(0.8, 0.99))
    discriminator_steps = torch.optim.Adam(discriminator.parameters(), 1e-3, betas=(0.0, 0.99))
    parts: dict[str, torch.nn.Module | torch.optim.Optimizer] = {
        "generator": generator,
        "average": average,
        "discriminator": discriminator,
        "generator_steps": generator_steps,
        "discriminator_steps": discriminator_steps,
    }
    checkpoint, done = out.with_suffix(".checkpoint"), 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        done = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    for step in range(done + 1, steps + 1):
        # The step size rises over the first steps, and falls to nothing over the last third.
        pace = min(1, step / 50, 3 * (steps - step + 1) / steps)
        generator_steps.param_groups[0]["lr"] = recipe.learning_rate * pace
        inputs, real = (part.to(device) for part in _batch(photos, np.random.default_rng(step)))
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
            fake, hole = generator(inputs), inputs[:, 3:]
            real_maps, fake_maps = ([m.float() for m in features(each)] for each in (real, fake))
        holes = [functional.adaptive_avg_pool2d(hole, maps.shape[-1]) for maps in real_maps]

        discriminator.requires_grad_(True)
        both = [torch.cat([a, b.detach()]) for a, b in zip(real_maps, fake_maps, strict=True)]
        hinge = [(1 - s[:BATCH]).relu() + (1 + s[BATCH:]).relu() for s in discriminator(both)]
        _descend(discriminator_steps, _mean_within(hinge, holes))

        discriminator.requires_grad_(False)
        apart = [(a - b).square().sum(1, True) for a, b in zip(real_maps, fake_maps, strict=True)]
        loss = (
            _mean_within([(fake - real).abs().mean(1, True)], [hole])
            + recipe.perceptual * torch.stack([part.mean() for part in apart]).mean() / hole.mean()
            - recipe.adversarial * _mean_within(discriminator(fake_maps), holes)
        )
        _descend(generator_steps, loss)
        _follow(average, generator, rate=max(0.004, 5 / (step + 4)))

        if step % CHECKPOINT_STEPS == 0 or step == steps:
            partial = out.with_suffix(".partial")
            torch.save({"step": step} | {k: v.state_dict() for k, v in parts.items()}, partial)
            partial.replace(checkpoint)
            facts = {"format": FORMAT, "steps": step, "photos": len(photos)} | asdict(recipe)
            weights = {
                name: (value.half() if value.ndim == 4 else value).cpu().contiguous()
                for name, value in average.state_dict().items()
            }
            save_file(weights, partial, {name: str(value) for name, value in facts.items()})
            partial.replace(out)
        progress("Training", step, steps)


def _reduced(image: Image.Image) -> np.ndarray:
    small = image.copy()
    small.thumbnail((PHOTO_SIDE, PHOTO_SIDE))
    return np.asarray(small)


def _varied(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A flipped and tinted copy, as float32 in 0..1."""
    flipped = cv2.flip(photo, 1) if rng.random() < 0.5 else photo
    channels = rng.permutation(3) if rng.random() < 0.25 else np.arange(3)
    gains = rng.uniform(0.8, 1.15) * rng.uniform(0.92, 1.08, 3)
    tinted = cv2.transform(flipped, np.diag(gains)[channels])
    return tinted.astype(np.float32) / 255


def _batch(photos: list[np.ndarray], rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """Generator inputs and the true pixels, for random holes in flipped and tinted photos."""
    inputs, truths = [], []
    for index in rng.integers(len(photos), size=BATCH):
        pixels = _varied(photos[index], rng)
        region = random_hole((pixels.shape[1], pixels.shape[0]), rng)
        context = CONTEXT * rng.uniform(0.6, 1.4)
        view = surroundings(region.box, region.size, context)
        truths.append(torch.from_numpy(shrink(pixels, view)).permute(2, 0, 1))
        pixels[region.mask] = 0
        inputs.append(generator_input(pixels, region, view))
    layout = torch.channels_last
    return (
        torch.stack(inputs).contiguous(memory_format=layout),
        torch.stack(truths).contiguous(memory_format=layout),
    )


def _mean_within(maps: list[torch.Tensor], holes: list[torch.Tensor]) -> torch.Tensor:
    pairs = zip(maps, holes, strict=True)
    return torch.stack([(values * hole).sum() / hole.sum() for values, hole in pairs]).mean()


def _descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def _follow(average: Generator, generator: Generator, rate: float) -> None:
    """Move the running average of the weights, which is what gets saved, towards the latest."""
    pairs = zip(average.state_dict().values(), generator.state_dict().values(), strict=True)
    for kept, latest in pairs:
        if kept.is_floating_point():
            kept.lerp_(latest, rate)


def random_hole(size: tuple[int, int], rng: np.random.Generator) -> Region:
    """A region of an image of (width, height), shaped like the things that get removed."""
    draw, smallest, largest = _SHAPES[rng.integers(len(_SHAPES))]
    shape = np.zeros((SIDE, SIDE), np.uint8)
    draw(shape, rng)
    side, stretch = rng.uniform(smallest, largest), np.exp(rng.uniform(-0.35, 0.35))
    width, height = size
    across, down = max(1, int(width * side * stretch)), max(1, int(height * side / stretch))
    # Drawn past the edges and pushed back in, since regions often touch them.
    left = int(np.clip(rng.uniform(-0.2, 1.2), 0, 1) * (width - across))
    top = int(np.clip(rng.uniform(-0.2, 1.2), 0, 1) * (height - down))
    mask = np.zeros((height, width), bool)
    drawn = shape[Region(shape).box.slices] * 255
    mask[top : top + down, left : left + across] = cv2.resize(drawn, (across, down)) > 127
    return Region(mask)


def _box(shape: np.ndarray, rng: np.random.Generator) -> None:
    shape[:] = 1


def _lumps(shape: np.ndarray, rng: np.random.Generator) -> None:
    """Overlapping ellipses, like fruit or a resting animal."""
    for _ in range(rng.integers(1, 6)):
        centre, axes = rng.uniform(0.3, 0.7, 2) * SIDE, rng.uniform(0.2, 0.6, 2) * SIDE
        cv2.ellipse(shape, (centre.tolist(), axes.tolist(), rng.uniform(0, 180)), 1, -1)


def _polygon(shape: np.ndarray, rng: np.random.Generator) -> None:
    """Straight sides, like furniture or a vehicle."""
    corners = rng.integers(4, 10)
    angles = (np.arange(corners) + rng.random(corners)) * 2 * np.pi / corners
    reach = rng.uniform(0.25, 0.5, corners) * SIDE
    points = SIDE / 2 + reach[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1)
    cv2.fillPoly(shape, [points.astype(np.int32)], 1)


def _figure(shape: np.ndarray, rng: np.random.Generator) -> None:
    """A body with bent limbs, like a person or a standing animal."""
    centre, axes = (SIDE / 2, SIDE / 2), rng.uniform(0.25, 0.6, 2) * SIDE
    cv2.ellipse(shape, (centre, axes.tolist(), rng.uniform(0, 180)), 1, -1)
    for _ in range(rng.integers(2, 6)):
        joints = np.array([centre, *rng.uniform(0.05, 0.95, (2, 2)) * SIDE], np.int32)
        cv2.polylines(shape, [joints], False, 1, int(rng.integers(8, 18)))


# How to draw each, and the least and most that its side takes of the photo's.
_SHAPES = (
    (_box, 0.14, 0.48),
    (_lumps, 0.15, 0.55),
    (_lumps, 0.3, 0.6),
    (_polygon, 0.15, 0.6),
    (_figure, 0.2, 0.65),
)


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
