"""The time to find a photo's objects, beside one answer from plain transformers' BLIP.

`python benchmarks/objects_speed.py DATA WORKSPACE`, as for objects.py. The two alternate in one
process, and are timed by CPU. Finding covers both networks, three attention peaks, and making every
object whole; nothing is read from the cache.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from cfvqa_core.counterfactuals.candidates import removable
from held_out import held_out_items
from transformers import AutoTokenizer, BlipForQuestionAnswering

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.scene import Scene
from cfvqa_core.datasets.images import as_shown, decode
from cfvqa_core.models.cache import Cache
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.segmenting.segments import Click
from cfvqa_core.models.vqa.names import DEFAULT_MODEL

PEAKS = [Click(0.3, 0.4), Click(0.5, 0.5), Click(0.7, 0.6)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("workspace", type=Workspace.find)
    parser.add_argument("--items", type=int, default=20)
    options = parser.parse_args()
    dataset, items = held_out_items(options.data, options.workspace, tuning=False)
    blip = BlipForQuestionAnswering.from_pretrained(DEFAULT_MODEL).eval()
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        segmenter = CachedSegmenter(Cache(Path(folder)), lambda call, *given: call(*given))
        for item in items[: options.items + 1]:
            image = as_shown(dataset.image_path(item))
            marks = [time.process_time()]
            pixels = (np.asarray(decode(image).resize((384, 384)), np.float32) / 255 - 0.45) / 0.27
            with torch.no_grad():
                blip.generate(
                    **tokenizer(item.question, return_tensors="pt", return_token_type_ids=False),
                    pixel_values=torch.from_numpy(pixels).permute(2, 0, 1)[None],
                    max_new_tokens=10,
                )
            marks.append(time.process_time())
            removable(Scene.of(segmenter, image, PEAKS), set())
            marks.append(time.process_time())
            segmenter.under(image, [Click(0.4, 0.6)])
            rows.append(np.diff([*marks, time.process_time()]))
    answer, finding, click = np.mean(rows[1:], axis=0)  # the first loads the models
    print(f"one plain answer: {answer:.2f} s; finding objects: {finding:.2f} s")
    print(f"ratio: {finding / answer:.2f}; SAM's part of a later click: {click:.3f} s")


if __name__ == "__main__":
    main()
