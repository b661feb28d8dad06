"""How often BLIP answers the same in bfloat16: `python benchmarks/speed_fast_answers.py WORKSPACE DATASET`.

It runs on any CPU. Where bfloat16 is only emulated, each linear layer is computed in 32 bits from
its 16-bit values and then rounded, as the hardware does, because torch's emulation is far slower.
Exact answers come from the workspace's cache if they are there.
"""

import argparse
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

from cfvqa_core import load_vqa
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import as_shown, decode
from cfvqa_core.models import kernels
from cfvqa_core.models.devices import best_device, fast_dtype
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import start_workers


def emulate_bfloat16() -> None:
    linear = functional.linear

    def rounded(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        return linear(inputs.float(), weight.float(), bias.float()).bfloat16()

    functional.linear = rounded
    kernels.onednn_is_faster = lambda *_: False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Workspace.find)
    parser.add_argument("dataset")
    parser.add_argument("--images", type=int, default=60)
    options = parser.parse_args()
    dataset, info = open_dataset(options.workspace, options.dataset), describe_model()
    if not fast_dtype(best_device()):
        emulate_bfloat16()
    fast, pairs = load_vqa(replace(info, precision="fast", device="cpu", dtype="bfloat16")), []
    with start_workers(count=1) as workers:
        exact = CachedModel(options.workspace, workers, info)
        for name in sorted(dataset.by_image, key=lambda name: digest(0, name))[: options.images]:
            items = dataset.by_image[name]
            image, questions = as_shown(dataset.image_path(items[0])), [i.question for i in items]
            in_16_bits = [fast.answer(decode(image), question) for question in questions]
            pairs += zip(exact.answers(image, questions), in_16_bits, strict=True)
    moved = [abs(a.confidence - b.confidence) for a, b in pairs if a.answer == b.answer]
    print(f"{len(moved)} of {len(pairs)} answers the same")
    print(
        f"their confidences moved by {np.mean(moved):.3f} on average, and {max(moved):.3f} at most"
    )
    for pair in pairs:
        if pair[0].answer != pair[1].answer:
            print(*pair)


if __name__ == "__main__":
    main()
