"""How natural and how fast the built-in fill is: `python benchmarks/fills.py PHOTOS`.

PHOTOS is the folder that the GAN was trained on with `--hold-out 300`. Of the photos held out, the
first 200 are for reporting and the other 100 (`--tuning`) for trying things.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import ResNetModel

from cfvqa_core import Box, load_inpainter, load_vqa
from cfvqa_core.datasets.images import load_image
from cfvqa_core.datasets.photos import split_photos
from cfvqa_core.models.inpainting.patches import add_texture
from cfvqa_core.models.inpainting.smooth import smooth_fill

Fill = Callable[[Image.Image, Box], Image.Image]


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


def random_box(image: Image.Image, seed: int) -> Box:
    rng = np.random.default_rng(seed)
    width, height = (round(side * 0.15**0.5) for side in image.size)
    left, top = int(rng.integers(image.width - width)), int(rng.integers(image.height - height))
    return Box(left, top, left + width, top + height)


def patches_from_smooth(image: Image.Image, box: Box) -> Image.Image:
    known = np.ones((image.height, image.width), bool)
    known[box.slices] = False
    filled = add_texture(smooth_fill(np.asarray(image, np.float32) / 255, known), box)
    return Image.fromarray((filled.clip(0, 1) * 255 + 0.5).astype(np.uint8))


def time_ratio(photos: list[Path], fill: Fill) -> float:
    model, filling, answering = load_vqa(), [], []
    for seed, path in enumerate(photos[:9]):
        image = load_image(path).resize((640, 480))
        start = time.perf_counter()
        fill(image, random_box(image, seed))
        middle = time.perf_counter()
        model.answer(image, "What is in the picture?")
        filling.append(middle - start)
        answering.append(time.perf_counter() - middle)
    return float(np.median(filling) / np.median(answering))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--inpainter", default="builtin")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--sheet", type=Path, help="write a contact sheet of the first six here")
    options = parser.parse_args()
    held_out = split_photos(options.photos, 300)[1]
    photos = held_out[200:] if options.tuning else held_out[:200]
    fills: dict[str, Fill] = {
        "Telea": load_inpainter("telea").inpaint,
        "patches from a smooth fill": patches_from_smooth,
        options.inpainter: load_inpainter(options.inpainter).inpaint,
    }
    perception, distances = Perception(), []
    sheet = Image.new("RGB", (400 * (len(fills) + 1), 300 * 6))
    for seed, path in enumerate(photos):
        image = load_image(path)
        real = perception.features(image)
        filled = [f(image, random_box(image, seed)) for f in fills.values()]
        distances.append([perception.distance(real, each) for each in filled])
        for column, each in enumerate([image, *filled]):
            sheet.paste(each.resize((400, 300)), (400 * column, 300 * seed))
    if options.sheet:
        sheet.save(options.sheet)
    telea, smooth, ours = np.mean(distances, axis=0)
    print(f"{len(photos)} photos; {options.inpainter}:")
    print(f"distance / Telea's: {ours / telea:.3f}")
    print(f"distance / that of patches from a smooth fill: {ours / smooth:.3f}")
    print(
        f"time for a fill / time for a BLIP answer: {time_ratio(photos, fills[options.inpainter]):.2f}"
    )


if __name__ == "__main__":
    main()
