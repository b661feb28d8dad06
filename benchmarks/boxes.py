"""How often each kind of box changes BLIP's answer: `python benchmarks/boxes.py DATA WORKSPACE`.

DATA is the VQA v2 folder whose photos the GAN was trained on with `--hold-out 300`. One question is
asked about each of the 200 photos held out for reporting, or of the other 100 with `--tuning`.
WORKSPACE keeps the cache, so a stopped run resumes.
"""

import argparse
from collections import Counter
from pathlib import Path

from held_out import held_out_items

from cfvqa_core import Box, find_boxes
from cfvqa_core.base.region import Region
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import Item
from cfvqa_core.datasets.images import as_shown, size_of
from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.models.inpainting.catalogue import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import start_workers

CENTRE_SIDE = 0.2**0.5  # the largest that a box may be, as most max boxes are
BOXES = ["gradient:max", "gradient:min", "last-layer:max", "occlusion:max", "random:max", "centre"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("workspace", type=Workspace.find)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--boxes", nargs="+", default=BOXES)
    parser.add_argument("--items", type=int, default=200)
    options = parser.parse_args()
    dataset, items = held_out_items(options.data, options.workspace, options.tuning)
    items = items[: options.items]
    methods = sorted({name.split(":")[0] for name in options.boxes} - {"centre"})
    fills = {"changed": "builtin", "survived": "telea"}

    def changes(item: Item) -> list[tuple[str, str]]:
        image, found = as_shown(dataset.image_path(item)), []
        before, heatmaps = model.look(image, item.question, methods)
        boxes = {
            f"{m}:{size}": box
            for m, h in zip(methods, heatmaps, strict=True)
            for size, box in vars(find_boxes(h)).items()
        }
        edges = (0.5 - CENTRE_SIDE / 2, 0.5 + CENTRE_SIDE / 2)
        boxes["centre"] = Box(*(round(side * edge) for edge in edges for side in size_of(image)))
        for name in options.boxes:
            for event, inpainter in inpainters.items():
                after = model.answer(
                    inpainter.fill(image, Region.of_box(boxes[name], size_of(image))), item.question
                )
                if normalise(after.answer) == normalise(before.answer):
                    break
                found.append((name, event))
        return found

    with start_workers() as workers:
        model = CachedModel(options.workspace, workers, describe_model())
        inpainters = {
            event: CachedInpainter.named(options.workspace, workers, name)
            for event, name in fills.items()
        }
        counts = Counter(event for found in workers.map(changes, items) for event in found)
    for name in options.boxes:
        changed = counts[name, "changed"]
        print(
            f"{name}: {changed / len(items):.1%} of {len(items)} change; "
            f"{counts[name, 'survived']} of those {changed} also with Telea"
        )


if __name__ == "__main__":
    main()
