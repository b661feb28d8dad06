"""How natural and how telling edits of objects are: `python benchmarks/objects.py DATA WORKSPACE`.

DATA is the VQA v2 folder whose photos the GAN was trained on with `--hold-out 300`. Of 80 photos that
no score or rule was tuned on, 40 questions are chosen as a report chooses them, and BLIP is asked.
The photos held out have all served for tuning, so these are among those that the GAN saw.
WORKSPACE keeps the cache, so a stopped run resumes, and gets the sheets that were labelled.

`--fit` gives the weights of the fill score instead, from fill_labels.csv: 200 fills of 70 other
photos, each with its signs and a model-labelled verdict.
"""

import csv
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image, ImageDraw
from scipy.special import expit

from cfvqa_core.base.progress import silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.choosing import can_lose_asked, has_natural_edits
from cfvqa_core.counterfactuals.editor import Counterfactual, Editor
from cfvqa_core.counterfactuals.edits.remove import MOST_RISK, SEEN_AT, WEIGHTS
from cfvqa_core.counterfactuals.prober import Prober
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.readers.folders import split_photos
from cfvqa_core.evaluation.probing import rows_to_probe
from cfvqa_core.judging.entailment import local_judge
from cfvqa_core.models.inpainting.catalogue import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import IN_THIS_PROCESS

SHOWN, PHOTOS = 40, 80
FOLDS = 7


def untuned_items(data: Path) -> list[Item]:
    paths = {int(each.stem[-12:]): each for each in split_photos(data / "val2014", 300)[0][:PHOTOS]}
    asked = json.loads((data / "v2_OpenEnded_mscoco_val2014_questions.json").read_text())
    told = json.loads((data / "v2_mscoco_val2014_annotations.json").read_text())
    truths = {each["question_id"]: each["multiple_choice_answer"] for each in told["annotations"]}
    return [
        Item(str(number), str(paths[each["image_id"]]), each["question"], truths[number], ())
        for each in asked["questions"]
        if each["image_id"] in paths and (number := each["question_id"])
    ]


def measure(data: Path, workspace: Workspace) -> None:
    editor = Editor.of(CachedInpainter.named(workspace, IN_THIS_PROCESS, "builtin"))
    model = CachedModel(workspace, IN_THIS_PROCESS, describe_model())
    judge, items = local_judge(workspace, IN_THIS_PROCESS), untuned_items(data)
    rows, _ = rows_to_probe(editor, items, lambda item: Path(item.image), SHOWN, silent)
    chosen = [items[row] for row in rows]
    probers = [Prober(editor, model, judge, as_shown(Path(e.image)), e.question) for e in chosen]
    most, kinds = [], defaultdict[bool, list[int]](list)
    for place, (item, prober) in enumerate(zip(chosen, probers, strict=True)):
        ((_, made),) = prober.ranked(prober.heatmap("gradient"), ranks=["max"], strict=True)
        most.append(prober.explained(made))
        kinds[can_lose_asked(editor, prober.image, item.question, item.answer)].append(place)
    lay_out(most, workspace.root)
    print(f"causes: {dict(Counter(each.cause for each in most))}")
    for is_asked_about, places in kinds.items():
        print(f"{len(places)} that can lose {'what is asked' if is_asked_about else 'another'}:")
        print(f"  median area of max: {median(most[at].region.share for at in places):.1%}")
        print(f"  max changes the answer: {sum(most[at].changed for at in places)}", flush=True)
        print(f"  random objects do: {sum(probers[at].at_random().changed for at in places)}")
    photos = list(dict.fromkeys(item.image for item in items))
    usable = sum(has_natural_edits(editor, as_shown(Path(each))) for each in photos)
    print(f"photos that yield an edit: {usable} of {len(photos)}")


def lay_out(edits: list[Counterfactual], folder: Path) -> None:
    """Eight to a sheet, with red marks at the sides that say where to look."""
    cell = SEEN_AT + 12
    for first in range(0, len(edits), 8):
        sheet = Image.new("RGB", (4 * cell, 2 * cell + 6), "white")
        draw = ImageDraw.Draw(sheet)
        for place, made in enumerate(edits[first : first + 8]):
            picture, x, y = made.image, place % 4 * cell + 6, place // 4 * cell + 12
            picture.thumbnail((SEEN_AT, SEEN_AT), Image.Resampling.LANCZOS)
            sheet.paste(picture, (x, y))
            left, top, right, bottom = np.multiply(made.record.box, picture.size * 2)
            draw.line([x + left, y + picture.height, x + right, y + picture.height], "red", 3)
            draw.line([x - 3, y + top, x - 3, y + bottom], "red", 3)
            draw.text((x, y - 11), f"{first + place} {made.record.caption}", "black")
        sheet.save(folder / f"sheet-{first:02}.png")


def fit() -> None:
    with Path(__file__).with_name("fill_labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    signs = np.array([[*(float(row[name]) for name in WEIGHTS), 1] for row in rows])
    shows = np.array([row["passes"] == "no" for row in rows])
    folds = np.unique([row["photo"] for row in rows], return_inverse=True)[1] % FOLDS
    print(dict(zip([*WEIGHTS, "bias"], regression(signs, shows).round(2).tolist(), strict=True)))
    kept = np.zeros(len(rows), bool)
    for held in (folds == fold for fold in range(FOLDS)):
        kept[held] = expit(signs[held] @ regression(signs[~held], shows[~held])) <= MOST_RISK
    print(f"of all, {(~shows).sum()} of {len(rows)} pass")
    print(f"of those kept, fitted without their photo: {(~shows[kept]).sum()} of {kept.sum()}")


def regression(signs: np.ndarray, shows: np.ndarray) -> np.ndarray:
    """Logistic, by Newton's method, with a small penalty on all weights but the last."""
    weights, penalty = np.zeros(signs.shape[1]), np.diag([0.5] * len(WEIGHTS) + [0])
    for _ in range(12):
        risk = expit(signs @ weights)
        curvature = (signs.T * risk * (1 - risk)) @ signs + penalty
        weights -= np.linalg.solve(curvature, signs.T @ (risk - shows) + penalty @ weights)
    return weights


if __name__ == "__main__":
    fit() if "--fit" in sys.argv else measure(Path(sys.argv[1]), Workspace.find(Path(sys.argv[2])))
