"""How near a fill is to what was there: `python benchmarks/fills.py PHOTOS`.

PHOTOS is the folder that the GAN was trained on with `--hold-out 300`.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from transformers import ResNetModel

from cfvqa_core import Box, load_inpainter
from cfvqa_core.base.region import Region
from cfvqa_core.datasets.images import load_image
from cfvqa_core.datasets.readers.folders import split_photos

PHOTOS = slice(100, 136)  # of those held out; none was used for tuning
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--holes", choices=HOLES, default="box")
    parser.add_argument("--inpainter", default="builtin")
    options = parser.parse_args()
    photos = split_photos(options.photos, 300)[1][PHOTOS]
    fills = [load_inpainter(name).inpaint for name in (options.inpainter, "telea")]
    perception, distances = Perception(), []
    for seed, path in enumerate(photos):
        image = load_image(path)
        real, region = perception.features(image), HOLES[options.holes](image, seed)
        distances.append([perception.distance(real, fill(image, region)) for fill in fills])
    distance, telea = np.mean(distances, axis=0)
    print(f"{len(photos)} photos; distance / Telea's: {distance / telea:.3f}")


if __name__ == "__main__":
    main()
