"""How natural and how fast the built-in fill is: `python benchmarks/fills.py PHOTOS`.

PHOTOS is the folder that the GAN was trained on with `--hold-out 300`. Of the photos held out, the
first 200 are for reporting and the other 100 (`--tuning`) for trying things.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from cfvqa_core.models.inpainting.tuning import BOXES, SHAPES
from PIL import Image
from transformers import ResNetModel

from cfvqa_core import Box, load_inpainter, load_vqa
from cfvqa_core.base.region import Region
from cfvqa_core.datasets.images import load_image
from cfvqa_core.datasets.readers.folders import split_photos
from cfvqa_core.models.inpainting.patches import add_texture
from cfvqa_core.models.inpainting.smooth import smooth_fill

Fill = Callable[[Image.Image, Region], Image.Image]
Hole = Callable[[Image.Image, int], Region]


class Perception:
    def __init__(self) -> None:
        self._network = ResNetModel.from_pretrained("microsoft/resnet-50").eval()

    @torch.no_grad()
    def features(self, image: Image.Image) -> list[torch.Tensor]:
        pixels = np.asarray(image.resize((256, 256), Image.Resampling.BICUBIC)) / 255
        pixels = (pixels - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        inputs = torch.from_numpy(pixels).float().permute(2, 0, 1)[None]
        stages = self._network(inputs, output_hidden_states=True).hidden_states[1:]
        return [torch.nn.functional.normalize(stage, dim=1) for stage in stages]

    def distance(self, real: list[torch.Tensor], image: Image.Image) -> float:
        pairs = zip(real, self.features(image), strict=True)
        return float(np.mean([(a - b).square().sum(1).mean() for a, b in pairs]))


def random_box(image: Image.Image, seed: int) -> Region:
    """15% of the photo."""
    rng = np.random.default_rng(seed)
    width, height = (round(side * 0.15**0.5) for side in image.size)
    left, top = int(rng.integers(image.width - width)), int(rng.integers(image.height - height))
    return Region.of_box(Box(left, top, left + width, top + height), image.size)


def random_blob(image: Image.Image, seed: int) -> Region:
    """Four overlapping ellipses: about a tenth of the photo."""
    rng, size = np.random.default_rng(seed), np.array(image.size)
    mask, middle = np.zeros(image.size[::-1], np.uint8), rng.uniform(0.25, 0.75, 2) * size
    for _ in range(4):
        centre = middle + rng.uniform(-0.11, 0.11, 2) * size
        axes = rng.uniform(0.12, 0.32, 2) * size.prod() ** 0.5
        cv2.ellipse(mask, (centre.tolist(), axes.tolist(), rng.uniform(0, 180)), 1, -1)
    return Region(mask)


HOLES: dict[str, Hole] = {"box": random_box, "blob": random_blob}


def patches_from_smooth(image: Image.Image, hole: Region) -> Image.Image:
    smooth = smooth_fill(np.asarray(image, np.float32) / 255, ~hole.mask)
    filled = add_texture(smooth, hole, hole, BOXES if hole.is_box else SHAPES)
    return Image.fromarray((filled.clip(0, 1) * 255 + 0.5).astype(np.uint8))


def time_ratio(photos: list[Path], fill: Fill, hole: Hole) -> float:
    """By CPU time, so run it on one thread."""
    model, filling, answering = load_vqa(), [], []
    for seed, path in enumerate(photos[:5]):
        image = load_image(path).resize((640, 480))
        start = time.process_time()
        fill(image, hole(image, seed))
        middle = time.process_time()
        model.answer(image, "What is in the picture?")
        filling.append(middle - start)
        answering.append(time.process_time() - middle)
    return float(np.median(filling) / np.median(answering))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--holes", choices=HOLES, default="box")
    parser.add_argument("--inpainter", default="builtin")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--ablation", action="store_true", help="also fill without the generator")
    parser.add_argument("--sheet", type=Path, help="write a contact sheet of the first six here")
    options = parser.parse_args()
    held_out = split_photos(options.photos, 300)[1]
    photos = held_out[200:] if options.tuning else held_out[:200]
    ours, hole = load_inpainter(options.inpainter).inpaint, HOLES[options.holes]
    fills: list[Fill] = [ours, load_inpainter("telea").inpaint]
    if options.ablation:
        fills.append(patches_from_smooth)
    perception, distances, shares = Perception(), [], []
    sheet = Image.new("RGB", (400 * (len(fills) + 1), 300 * 6))
    for seed, path in enumerate(photos):
        image = load_image(path)
        real, region = perception.features(image), hole(image, seed)
        filled = [fill(image, region) for fill in fills]
        distances.append([perception.distance(real, each) for each in filled])
        shares.append(region.share)
        for column, each in enumerate([image, *filled]):
            sheet.paste(each.resize((400, 300)), (400 * column, 300 * seed))
    if options.sheet:
        sheet.save(options.sheet)
    distance, telea, *smooth = np.mean(distances, axis=0)
    print(f"{len(photos)} photos; a {options.holes} of {np.mean(shares):.1%}; {options.inpainter}:")
    print(f"distance / Telea's: {distance / telea:.3f}")
    if smooth:
        print(f"distance / that of patches from a smooth fill: {distance / smooth[0]:.3f}")
    print(f"time for a fill / time for a BLIP answer: {time_ratio(photos, ours, hole):.2f}")


if __name__ == "__main__":
    main()
