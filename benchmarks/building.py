"""Build speed against the plain transformers loop: `python benchmarks/building.py DATA WORKSPACE`.

DATA is a VQA v2 folder and WORKSPACE a new folder, where the built study is left. Nothing else
should be running.
"""

import argparse
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from running import cfvqa

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import Item
from cfvqa_core.datasets.images import as_shown, decode
from cfvqa_core.datasets.importing import add_dataset
from cfvqa_core.lifecycle.building import build_study
from cfvqa_core.models.inpainting.cached import fill
from cfvqa_core.models.vqa import calls
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.names import DEFAULT_MODEL
from cfvqa_core.models.workers import start_workers
from cfvqa_core.study.settings import parse_settings

GROUPS = ["CG-NoExp", "CG-RandIQ", "CF-AIAtt", "CF-Grad", "CF-AltImg"]
SETTINGS = {"name": "benchmark", "dataset": "photos", "groups": GROUPS, "inpainter": "builtin"}
Pair = tuple[bytes, str]


def timed(call: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(*arguments), time.perf_counter() - start


def watch_memory(peak: list[int], stop: threading.Event) -> None:
    """Proportional set size, so that pages which workers share count once."""
    while not stop.wait(3):
        with suppress(psutil.NoSuchProcess):
            family = [psutil.Process(), *psutil.Process().children(recursive=True)]
            peak[0] = max(peak[0], sum(each.memory_full_info().pss for each in family))


def baseline(pairs: list[Pair]) -> dict[Pair, tuple[str, float]]:
    """Each pair's answer and seconds, with the model already loaded."""
    from transformers import AutoProcessor, BlipForQuestionAnswering

    processor = AutoProcessor.from_pretrained(DEFAULT_MODEL)
    model = BlipForQuestionAnswering.from_pretrained(DEFAULT_MODEL)

    def answer(image: bytes, question: str) -> str:
        inputs = processor(images=decode(image), text=question, return_tensors="pt")
        return processor.decode(
            model.generate(**inputs, max_new_tokens=20)[0], skip_special_tokens=True
        )

    answer(*pairs[0])
    return {pair: timed(answer, *pair) for pair in pairs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("workspace", type=Workspace.find)
    options = parser.parse_args()
    workspace, model = options.workspace, describe_model()
    dataset = add_dataset(workspace, "photos", options.data)
    pairs: dict[Pair, None] = {}
    fills, peak, stop = [], [0], threading.Event()
    threading.Thread(target=watch_memory, args=(peak, stop), daemon=True).start()

    with start_workers() as workers:
        run = workers.run

        def recording(call: Callable[..., Any], *arguments: Any) -> Any:
            result, seconds = run(timed, call, *arguments)
            if call is fill:
                fills.append(seconds)
            elif call is calls.ask:
                pairs.update(
                    dict.fromkeys((arguments[1], request.question) for request in arguments[2])
                )
            return result

        workers.run = recording
        _, cold = timed(build_study, workspace, parse_settings(SETTINGS), workers)
        workers.run, filling = run, sum(fills) / workers.count
        stop.set()
        print(
            f"cold build: {cold / 60:.1f} min, {len(pairs)} pairs, {len(fills)} fills in "
            f"{filling:.0f} s, {peak[0] / 1e9:.1f} GB",
            flush=True,
        )

        cached = CachedModel(Workspace(workspace.root / "uncached"), workers, model)
        distinct = list(dict(list(pairs)).items())[:200]
        answers, on_distinct = timed(
            list, workers.map(lambda pair: cached.answer(*pair).answer, distinct)
        )
        cached = CachedModel(Workspace(workspace.root / "uncached-too"), workers, model)

        def ask_all(items: list[Item]) -> int:
            return len(
                cached.answers(
                    as_shown(dataset.image_path(items[0])), [item.question for item in items]
                )
            )

        counts, as_it_is = timed(list, workers.map(ask_all, list(dataset.by_image.values())[::18]))
        print(f"{len(distinct) / on_distinct:.2f} answers a second on distinct images", flush=True)
        cached = CachedModel(workspace, workers, model)
        built = {pair: cached.answer(*pair).answer for pair in pairs}

    toml = workspace.root / "study.toml"
    toml.write_text(parse_settings(SETTINGS).to_toml())
    again = timed(cfvqa, workspace, "build", toml)[1]
    plain = baseline(list(pairs))
    total = sum(seconds for _, seconds in plain.values())
    same = sum(plain[pair][0] == answer for pair, answer in zip(distinct, answers, strict=True))
    print(f"baseline: {total / len(plain):.2f} s a pair")
    print(
        f"distinct images: {sum(plain[pair][1] for pair in distinct) / on_distinct:.2f} x, "
        f"{same} of {len(distinct)} the same"
    )
    print(
        f"{sum(counts)} questions on {len(counts)} images: "
        f"{sum(counts) * total / len(plain) / as_it_is:.2f} x"
    )
    print(f"cold build less fills / baseline: {(cold - filling) / total:.2f}")
    print(
        f"the build's answers: {sum(plain[pair][0] == built[pair] for pair in pairs)} of "
        f"{len(pairs)} the same"
    )
    print(f"the same build again / cold: {again / cold:.3f} ({again:.1f} s)")


if __name__ == "__main__":
    main()
