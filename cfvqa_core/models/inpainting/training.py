"""Train the built-in GAN adversarially on photos, with checkpoints."""

import copy
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file
from torch.nn import functional

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.models.devices import best_device, has_bfloat16
from cfvqa_core.models.inpainting.catalogue import SHAPES_WEIGHTS
from cfvqa_core.models.inpainting.critic import Discriminator, Features
from cfvqa_core.models.inpainting.generator import (
    FORMAT,
    Generator,
    generator_input,
    load_generator,
    shrink,
    surroundings,
)
from cfvqa_core.models.inpainting.holes import random_hole
from cfvqa_core.models.inpainting.tuning import BOXES, SHAPES

BATCH = 12
PHOTO_SIDE = 320
CHECKPOINT_STEPS = 100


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
        load_generator(SHAPES_WEIGHTS if start == "builtin" else start) if start else Generator()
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
        context = BOXES.context if region.is_box else SHAPES.context * rng.uniform(0.6, 1.4)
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
