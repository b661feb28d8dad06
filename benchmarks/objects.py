"""How natural and how telling edits of objects are: `python benchmarks/objects.py DATA WORKSPACE`.

DATA is the VQA v2 folder whose photos the GAN was trained on with `--hold-out 300`. BLIP is asked
the first question about held-out photos that were used for no tuning, until 40 have yielded an edit.
WORKSPACE keeps the cache, so a stopped run resumes, and gets the sheets that were labelled.

`--fit` gives the weights of the fill score instead, from fill_labels.csv: 200 fills of 70 other
photos, each with its signs and a model-labelled verdict.
"""

import csv
import json
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image, ImageDraw
from scipy.special import expit

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.choosing import has_natural_edits
from cfvqa_core.counterfactuals.editor import Counterfactual, Editor
from cfvqa_core.counterfactuals.edits.remove import MOST_RISK, SEEN_AT, WEIGHTS
from cfvqa_core.counterfactuals.prober import Prober
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.datasets.readers.folders import split_photos
from cfvqa_core.judging.entailment import local_judge
from cfvqa_core.models.inpainting.catalogue import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import IN_THIS_PROCESS

SHOWN = 40
UNTUNED = slice(40, 200)  # of the photos held out
FOLDS = 7


def probers(data: Path, workspace: Workspace) -> Iterator[Prober]:
    asked = json.loads((data / "v2_OpenEnded_mscoco_val2014_questions.json").read_text())
    last_to_first = sorted(asked["questions"], key=lambda each: -each["question_id"])
    questions = {each["image_id"]: each["question"] for each in last_to_first}
    editor = Editor.of(CachedInpainter.named(workspace, IN_THIS_PROCESS, "builtin"))
    model = CachedModel(workspace, IN_THIS_PROCESS, describe_model())
    judge = local_judge(workspace, IN_THIS_PROCESS)
    for path in split_photos(data / "val2014", 300)[1][UNTUNED]:
        yield Prober(editor, model, judge, as_shown(path), questions[int(path.stem[-12:])])


def ranked(prober: Prober, rank: str) -> Counterfactual:
    return dict(prober.ranked(prober.heatmap("gradient"), ranks=[rank], strict=True))[rank]


def measure(data: Path, workspace: Workspace) -> None:
    numbered = enumerate(probers(data, workspace), 1)
    usable = ((n, each) for n, each in numbered if has_natural_edits(each.editor, each.image))
    places, chosen = zip(*islice(usable, SHOWN), strict=True)
    print(f"photos that yield an edit: {len(chosen)} of {places[-1]}")
    most = [ranked(each, "max") for each in chosen]
    lay_out(most, workspace.root)
    print(f"median area of max: {median(each.region.share for each in most):.1%}")
    print(f"max changes the answer: {sum(each.changed for each in most)}", flush=True)
    causes = Counter(p.explained(made).cause for p, made in zip(chosen, most, strict=True))
    print(f"causes: {dict(causes)}", flush=True)
    print(f"random objects change it: {sum(each.at_random().changed for each in chosen)}")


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
