"""BLIP's speed against plain transformers and the arithmetic floor: `python benchmarks/speed.py DATA`.

DATA is a VQA v2 folder. Every way answers the same distinct images, in turns, so that a machine
that slows down slows them alike. By the wall clock nothing else should be running. With
`--clock cpu` this process has one thread and each way is charged its CPU time, which other programs barely
change, but which leaves out what is gained by keeping every core busy.
"""

import argparse
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import psutil
import torch
from transformers import AutoProcessor, BlipForQuestionAnswering

from cfvqa_core import load_vqa
from cfvqa_core.api.data import add_dataset
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.images import as_shown, decode
from cfvqa_core.models import kernels
from cfvqa_core.models.devices import best_device, fast_dtype
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import Workers, start_workers

PLAIN = "plain transformers"
TURN = 10  # images
TOKENS, WIDTH, LAYERS = 577, 768, 12
# Of the image encoder's linear layers and attention, which no exact path can avoid.
FLOPS_AN_IMAGE = LAYERS * (24 * TOKENS * WIDTH**2 + 4 * TOKENS**2 * WIDTH)

Pair = tuple[bytes, str]
Way = Callable[[list[Pair]], list[str]]


def plain_transformers() -> Way:
    info = describe_model()
    processor = AutoProcessor.from_pretrained(info.name, revision=info.revision)
    model = BlipForQuestionAnswering.from_pretrained(info.name, revision=info.revision)

    def answer(image: bytes, question: str) -> str:
        inputs = processor(images=decode(image), text=question, return_tensors="pt")
        tokens = model.generate(**inputs, max_new_tokens=20)[0]
        return processor.decode(tokens, skip_special_tokens=True)

    return lambda pairs: [answer(*pair) for pair in pairs]


def single_calls(precision: str) -> Way:
    model = load_vqa(precision=precision)
    return lambda pairs: [model.answer(decode(image), question).answer for image, question in pairs]


def in_a_build(workspace: Workspace, workers: Workers, precision: str) -> Way:
    model = CachedModel(workspace, workers, describe_model(precision=precision))
    return lambda pairs: list(workers.map(lambda pair: model.answer(*pair).answer, pairs))


def family_cpu_seconds() -> float:
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(each.cpu_times().user + each.cpu_times().system for each in family)


def best_flops(dtype: torch.dtype, clock: Callable[[], float]) -> float:
    """A second, by the faster kernel, on the encoder's largest multiplication."""
    layer = torch.nn.Linear(4 * WIDTH, WIDTH, dtype=dtype).requires_grad_(False)
    inputs, seconds = torch.randn(TOKENS, 4 * WIDTH, dtype=dtype), []
    for _ in range(2):
        for _ in range(8):
            start = clock()
            layer(inputs)
            seconds.append(clock() - start)
        kernels.use_fastest_linear(layer)
    return 8 * TOKENS * WIDTH**2 / min(seconds)


def distinct_pairs(workspace: Workspace, data: Path, count: int) -> list[Pair]:
    dataset = add_dataset(workspace, "photos", data)
    items = [items[0] for items in dataset.by_image.values()]
    spread = items[:: max(1, len(items) // count)][:count]
    return [(as_shown(dataset.image_path(item)), item.question) for item in spread]


def race(
    ways: dict[str, Way], pairs: list[Pair], clock: Callable[[], float]
) -> dict[str, tuple[float, int]]:
    """Each way's seconds an answer, and how many of its answers are those of plain transformers."""
    seconds: Counter[str] = Counter()
    answers = defaultdict(list)
    for first in range(0, len(pairs), TURN):
        for name, way in ways.items():
            start = clock()
            answers[name] += way(pairs[first : first + TURN])
            seconds[name] += clock() - start
    same = {name: sum(map(str.__eq__, answers[name], answers[PLAIN])) for name in ways}
    return {name: (seconds[name] / len(pairs), same[name]) for name in ways}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--images", type=int, default=100)
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall")
    options = parser.parse_args()
    by_cpu = options.clock == "cpu"
    if by_cpu:
        torch.set_num_threads(1)
    dtypes = {"exact": torch.float32}
    if sixteen_bits := fast_dtype(best_device()):
        dtypes["fast"] = getattr(torch, sixteen_bits)
    print(f"{torch.cpu.get_capabilities()['cpu_name']}; fast is {sixteen_bits or 'exact here'}")

    with tempfile.TemporaryDirectory() as folder:
        workspace, plain = Workspace(Path(folder)), plain_transformers()
        pairs = distinct_pairs(workspace, options.data, options.images + 4)
        warm_up, pairs = pairs[:4], pairs[4:]
        for precision, dtype in dtypes.items():
            with start_workers() as workers:
                ways = {
                    PLAIN: plain,
                    f"{precision}, single calls": single_calls(precision),
                    f"{precision}, in a build": in_a_build(workspace, workers, precision),
                }
                for way in ways.values():
                    way(warm_up)
                results = race(ways, pairs, family_cpu_seconds if by_cpu else time.perf_counter)
            flops = best_flops(dtype, time.thread_time if by_cpu else time.perf_counter)
            floor, baseline = FLOPS_AN_IMAGE / flops, results[PLAIN][0]
            kernel = "oneDNN" if kernels.onednn_is_faster(dtype, TOKENS) else "torch's default"
            print(
                f"floor: {floor:.2f} s, {baseline / floor:.2f} x, at {flops / 1e9:.0f} GFLOP/s by {kernel}"
            )
            for name, (seconds, same) in results.items():
                print(
                    f"{name}: {seconds:.2f} s, {baseline / seconds:.2f} x, {same} of {len(pairs)} the same"
                )


if __name__ == "__main__":
    main()
