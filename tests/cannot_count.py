"""A quick model that knows the sample by heart, but for counts of two or more."""

from functools import cache
from pathlib import Path

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import as_shown, decode


@cache
def _truths():
    dataset = open_dataset(Workspace(Path()), "sample")
    return {
        hash(decode(as_shown(dataset.image_path(items[0]))).tobytes()): {
            item.question: item.answer for item in items
        }
        for items in dataset.by_image.values()
    }


def answer(image, question):
    truth = _truths().get(hash(image.tobytes()), {}).get(question, "nothing")
    return "1" if truth.isdigit() and truth != "0" else truth
