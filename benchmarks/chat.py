"""A chat model's speed against plain transformers: `python benchmarks/chat.py PHOTOS`.

Both answer four questions about each photo, in turns, on one thread, and are charged their CPU time.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from cfvqa_core import load_vqa
from cfvqa_core.datasets.images import as_shown, decode

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
QUESTIONS = (
    "Is it day?",
    "How many people are there?",
    "What is the main color?",
    "Where is this?",
)


def plain_transformers(spec):
    processor = AutoProcessor.from_pretrained(MODEL, revision=spec.revision)
    processor.image_processor.do_image_splitting = spec.settings.split_images
    network = AutoModelForImageTextToText.from_pretrained(
        MODEL, revision=spec.revision, dtype="float32"
    )

    def answer(image, question):
        content = [
            {"type": "image"},
            {"type": "text", "text": spec.prompt.format(question=question)},
        ]
        text = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = processor(text=text, images=[image], add_special_tokens=False, return_tensors="pt")
        tokens = network.generate(**inputs, max_new_tokens=64, do_sample=False)[0]
        return processor.decode(
            tokens[inputs.input_ids.shape[1] :], skip_special_tokens=True
        ).strip()

    return answer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--images", type=int, default=5)
    given = parser.parse_args()
    torch.set_num_threads(1)
    model = load_vqa(MODEL)
    ways = {
        "plain": plain_transformers(model.spec),
        "cfvqa": lambda *asked: model.answer(*asked).answer,
    }
    seconds, replies = Counter(), {name: [] for name in ways}
    for path in sorted(given.photos.glob("*.jpg"))[: given.images]:
        image = decode(as_shown(path))
        for name, way in ways.items():
            started = time.process_time()
            replies[name] += [way(image, question) for question in QUESTIONS]
            seconds[name] += time.process_time() - started
    same = sum(map(str.__eq__, *replies.values()))
    print(
        f"{seconds['plain'] / seconds['cfvqa']:.2f} times as fast, "
        f"with {same} of {len(replies['plain'])} replies the same"
    )
    print(
        {name: round(total / len(replies[name]), 2) for name, total in seconds.items()},
        "seconds a reply",
    )


if __name__ == "__main__":
    main()
