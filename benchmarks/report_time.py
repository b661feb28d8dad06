"""What a report costs beyond its model: `python benchmarks/report_time.py DATASET`.

The model is a function that answers at once, so all of the time is the report's own: reading photos,
workers, the cache, the question index, the search, and the HTML file. Questions are the data set's,
repeated on new copies of its photos and made distinct. Times are CPU seconds, workers included.
"""

import argparse
import csv
import shutil
import tempfile
import time
from itertools import islice
from pathlib import Path

import psutil

from cfvqa_core import evaluate, load_vqa
from cfvqa_core.api.data import add_dataset
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import as_shown, decode

BLIP_IMAGES = 6


def instant(image, question):
    return ("yes", "no", "2", "white")[int(digest(question), 16) % 4], 0.5


def cpu_seconds():
    return sum(psutil.Process().cpu_times()[:4])


def repeat(dataset, count, folder):
    """Write a table of `count` questions. Each round has its own files and wordings."""
    folder.mkdir()
    with (folder / "questions.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["image", "question", "answer"])
        for number in range(count):
            turn, item = number // len(dataset.items), dataset.items[number % len(dataset.items)]
            path = folder / f"{turn}-{Path(item.image).name}"
            if not path.exists():
                shutil.copyfile(dataset.image_path(item), path)
            table.writerow([path.name, f"{item.question} ({turn})", item.answer])
    return folder


def blip_seconds(dataset):
    """For one question, with its image and again with a blank one, as a report asks it."""
    model, groups = load_vqa(), list(islice(dataset.by_image.values(), BLIP_IMAGES))
    images = [decode(as_shown(dataset.image_path(items[0]))) for items in groups]
    blank = images[0].point(lambda _: 128)
    model.answer(blank, "Warm?")
    started = time.process_time()
    for items in groups:
        for item in items:
            model.answer(blank, item.question)
    for image, items in zip(images, groups, strict=True):
        for item in items:
            model.answer(image, item.question)
    return (time.process_time() - started) / sum(map(len, groups))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000])
    given = parser.parse_args()
    dataset = open_dataset(Workspace.find(), given.dataset)
    blip = blip_seconds(dataset)
    print(f"BLIP: {blip * 1000:.0f} ms a question", flush=True)
    for size in given.sizes:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            add_dataset(Workspace(root), "repeated", repeat(dataset, size, root / "table"))
            started, out = cpu_seconds(), root / "report.html"
            evaluate("repeated", "report_time:instant", workspace=root, workers=1, out=out)
            each = (cpu_seconds() - started) / size
        print(
            f"{size:,} questions: {each * 1000:.1f} ms each, {each / blip:.1%} of BLIP's",
            flush=True,
        )


if __name__ == "__main__":
    main()
