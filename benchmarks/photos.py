"""How true written questions are, and what they and pairs cost beside BLIP's answers.

    python benchmarks/photos.py PHOTOS WORKSPACE [--truth instances.json] [--sheets FOLDER]

Give a new workspace, or the cache answers and nothing is measured. Costs are CPU time of this process and
its workers, from the point where every model is loaded.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import psutil
from PIL import Image, ImageDraw

from cfvqa_core import add_data, make_pairs
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.images import as_shown, load_image
from cfvqa_core.datasets.items import Item
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.kinds import DEFAULT_MODEL
from cfvqa_core.models.workers import start_workers

WARM_UP = 8  # photos
ANSWERS = 24
CELL = 400, 300  # pixels, of a picture on a sheet
PAIRS_ON_A_SHEET = 10


class CpuMeter:
    """As `progress`, it notes the CPU time of this process and its workers at each step of one stage."""

    def __init__(self, stage: str) -> None:
        self._stage, self._seconds = stage, dict[int, float]()

    def __call__(self, doing: str, done: int, total: int) -> None:
        if doing == self._stage:
            processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
            self._seconds[done] = sum(sum(each.cpu_times()[:2]) for each in processes)

    @property
    def each(self) -> float:
        """It stops short of the end, when the workers have run ahead of the steps."""
        last = max(self._seconds) - 4
        return (self._seconds[last] - self._seconds[WARM_UP]) / (last - WARM_UP)


def answer_seconds(workspace: Workspace, dataset: Dataset) -> float:
    """One question about each photo."""
    meter, items = CpuMeter(""), [each[0] for each in dataset.by_image.values()][:ANSWERS]
    with start_workers() as workers:
        model = CachedModel(workspace, workers, describe_model(DEFAULT_MODEL), fresh=True)
        answers = model.map(
            lambda item: model.answer(as_shown(dataset.image_path(item)), item.question), items
        )
        for done, _ in enumerate(answers, 1):
            meter("", done, len(items))
    return meter.each


def print_truth(dataset: Dataset, labels: Path) -> None:
    stored = json.loads(labels.read_bytes())
    names = {each["id"]: each["name"] for each in stored["categories"]}
    images = {each["id"]: each for each in stored["images"]}
    centres = defaultdict(list)
    for each in stored["annotations"]:
        image, (left, _, width, _) = images[each["image_id"]], each["bbox"]
        centre = (left + width / 2) / image["width"]
        centres[image["file_name"], names[each["category_id"]]].append(centre)

    def kind_and_truth(item: Item) -> tuple[str, str]:
        found = centres[item.image, item.about.object]
        if item.answer in ("yes", "no"):
            return "presence", "yes" if found else "no"
        if item.answer.isdecimal():
            return "count", str(len(found))
        return "side", "" if len(found) != 1 else "left" if found[0] < 0.5 else "right"

    asked, true = Counter[str](), Counter[str]()
    for item in dataset.items:
        kind, truth = kind_and_truth(item)
        for group in (kind, f"{kind}: {item.answer}"):
            asked[group] += 1
            true[group] += truth == item.answer
    for group in sorted(asked):
        print(f"{group}: {true[group]} of {asked[group]} true ({true[group] / asked[group]:.1%})")


def draw_sheets(pairs: Dataset, folder: Path) -> None:
    """Each pair before and after, to judge by eye."""
    folder.mkdir(parents=True, exist_ok=True)
    shown = [item for item in pairs.items if item.about.role in ("original", "removed")]
    for start in range(0, len(shown), 2 * PAIRS_ON_A_SHEET):
        sheet = Image.new("RGB", (4 * CELL[0], PAIRS_ON_A_SHEET // 2 * CELL[1]))
        for place, item in enumerate(shown[start : start + 2 * PAIRS_ON_A_SHEET]):
            picture, at = load_image(pairs.image_path(item)), divmod(place, 4)
            picture.thumbnail(CELL)
            caption = f"{(start + place) // 2 + 1}. {item.question} {item.answer}"
            ImageDraw.Draw(picture).text(
                (2, 2), caption, "yellow", font_size=13, stroke_width=2, stroke_fill="black"
            )
            sheet.paste(picture, (at[1] * CELL[0], at[0] * CELL[1]))
        sheet.save(folder / f"{start // 2 + 1:03}.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--truth", type=Path, help="people's labels, in COCO's format")
    parser.add_argument("--sheets", type=Path, help="where to draw the pairs")
    given = parser.parse_args()

    finding, pairing = CpuMeter("Finding objects"), CpuMeter("Making pairs")
    dataset = add_data("photos", given.photos, workspace=given.workspace, progress=finding)
    photos = len(dataset.by_image) + len(dataset.skipped)
    print(
        f"{len(dataset.items)} questions for {photos} photos, {len(dataset.skipped)} of them with none"
    )
    if given.truth:
        print_truth(dataset, given.truth)
    pairs = make_pairs("photos", "pairs", workspace=given.workspace, progress=pairing)
    print(*pairs.notes, dict(Counter(each.reason for each in pairs.skipped)))
    if given.sheets:
        draw_sheets(pairs, given.sheets)
    answer = answer_seconds(Workspace(given.workspace), dataset)
    pair = pairing.each * len(dataset.by_image) / len(pairs.pairs)  # with the photos that gave none
    print(f"BLIP's answer: {answer:.2f} CPU-seconds")
    print(f"A photo's questions: {finding.each / answer:.2f} answers. A pair: {pair / answer:.2f}.")


if __name__ == "__main__":
    main()
