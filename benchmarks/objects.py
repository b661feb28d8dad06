"""How well edits of objects work with BLIP: `python benchmarks/objects.py DATA WORKSPACE`.

DATA is the VQA v2 folder whose photos the GAN was trained on with `--hold-out 300`. One question is
asked about each of the 200 photos held out for reporting, or of the other 100 with `--tuning`.
WORKSPACE keeps the cache, so a stopped run resumes.
"""

import argparse
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median

from cfvqa_core.counterfactuals.candidates import removable
from held_out import held_out_items
from PIL import Image, ImageDraw
from scipy.stats import binomtest

from cfvqa_core.base.hashes import digest
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.boxes import box_regions
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.counterfactuals.record import Counterfactual, Subject
from cfvqa_core.counterfactuals.scene import Scene
from cfvqa_core.counterfactuals.search import smallest_flip
from cfvqa_core.datasets.images import as_shown, decode
from cfvqa_core.models.inpainting.catalogue import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import start_workers

Figures = dict[str, bool | float]
"""One item's part in each figure: a bool counts towards a share, and a float towards a median."""
TILE = 320


@dataclass(frozen=True)
class Trial:
    editor: Editor
    telea: CachedInpainter
    image: bytes
    question: str

    def made(self, rank: str, regions: str = "objects", edit: str = "remove") -> Counterfactual:
        found = self.editor.ranked(
            self.image, self.question, regions=regions, edit=edit, ranks=[rank]
        )
        return dict(found)[rank]

    @property
    def answer(self) -> str:
        return self.editor.model.answer(self.image, self.question).answer


def most(trial: Trial) -> Figures:
    made = trial.made("max")
    return {
        "max changes the answer": made.changed,
        "  beyond dispute": made.same.outcome is False,
        "area removed by max": made.region.share,
    }


def least(trial: Trial) -> Figures:
    made = trial.made("min")
    return {"min changes the answer": made.changed, "min is an object": bool(made.subject.segments)}


def survival(trial: Trial) -> Figures:
    if not (made := trial.made("max")).changed:
        return {}
    editor = replace(trial.editor, inpainter=trial.telea)
    again = editor.make(trial.image, trial.question, made.subject)
    return {"changes that survive Telea's fill": again.changed}


def detection(trial: Trial) -> Figures:
    made = trial.made("max")
    if not any(each.label for each in made.subject.segments):
        return {}
    return {"no longer detected": not trial.editor.still_detected(made)}


def at_random(trial: Trial) -> Figures:
    """The same search with the same budget, over the objects in a random order."""
    scene = Scene.of(trial.editor.segmenter, trial.image)
    subjects = [each.subject for each in removable(scene, set())]
    random.Random(digest(trial.image)).shuffle(subjects)
    ask = partial(trial.editor.make, trial.image, trial.question)
    flip = smallest_flip(dict.fromkeys(subjects, 1.0), trial.answer, ask, scene.widened)
    return {
        "random objects change the answer": flip is not None,
        "  max, on the same items": trial.made("max").changed,
    }


def boxes(trial: Trial) -> Figures:
    return {
        "the max box changes the answer": trial.made("max", "boxes").changed,
        "  the max object, on the same items": trial.made("max").changed,
    }


def recolour(trial: Trial) -> Figures:
    return {"recolouring changes the answer": trial.made("max", edit="recolour").changed}


MEASURES: dict[str, Callable[[Trial], Figures]] = {
    "max": most,
    "min": least,
    "telea": survival,
    "detection": detection,
    "random": at_random,
    "boxes": boxes,
    "recolour": recolour,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("workspace", type=Workspace.find)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--measures", nargs="*", default=list(MEASURES), choices=MEASURES)
    parser.add_argument("--items", type=int, default=200, help="Take only the first so many.")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--sheets", type=Path, help="A folder for max edits beside their boxes.")
    options = parser.parse_args()
    with start_workers(count=options.workers) as workers:
        model = CachedModel(options.workspace, workers, describe_model())
        gan, telea = (
            CachedInpainter.named(options.workspace, workers, name) for name in ("builtin", "telea")
        )

        def trials(kind: str | None = None) -> list[Trial]:
            dataset, items = held_out_items(options.data, options.workspace, options.tuning, kind)
            return [
                Trial(Editor.cached(model, gan), telea, as_shown(dataset.image_path(i)), i.question)
                for i in items[: options.items]
            ]

        for name in options.measures:
            chosen = trials("colour" if name == "recolour" else None)
            show(list(workers.map(MEASURES[name], chosen)))
        if options.sheets:
            lay_out(trials(), options.sheets)


def show(rows: list[Figures]) -> None:
    for figure in dict.fromkeys(name for row in rows for name in row):
        values = [row[figure] for row in rows if figure in row]
        if isinstance(values[0], bool):
            low, high = binomtest(sum(values), len(values)).proportion_ci(method="wilson")
            share = f"{sum(values) / len(values):.1%} ({low:.0%} to {high:.0%})"
            print(f"{figure}: {sum(values)} of {len(values)}, {share}", flush=True)
        else:
            print(f"{figure}: median {median(values):.1%} of {len(values)}", flush=True)


def lay_out(trials: list[Trial], folder: Path) -> None:
    """Ten to a sheet: the original, its max object removed, and its max box removed."""
    folder.mkdir(parents=True, exist_ok=True)
    height = TILE * 3 // 4 + 14
    for first in range(0, len(trials), 10):
        sheet = Image.new("RGB", (6 * TILE, 5 * height), "white")
        for place, trial in enumerate(trials[first : first + 10]):
            (heatmap,) = trial.editor.model.look(trial.image, trial.question, ["gradient"])[1]
            boxed, _ = trial.editor.edited(trial.image, Subject(box_regions(heatmap)["max"]))
            made = trial.made("max")
            left, top = place % 2 * 3 * TILE, place // 2 * height
            for column, file in enumerate((trial.image, made.file, boxed)):
                picture = decode(file)
                picture.thumbnail((TILE - 4, height - 14))
                sheet.paste(picture, (left + column * TILE, top + 14))
            words = f"{first + place} {trial.question} {trial.answer} > {made.answer}"
            ImageDraw.Draw(sheet).text((left, top), f"{words} ({made.subject.name})", "black")
        sheet.save(folder / f"{first:03}.png")


if __name__ == "__main__":
    main()
