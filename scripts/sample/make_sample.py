"""Make data/sample's data set: `python scripts/sample/make_sample.py SCRATCH_FOLDER`.

Scenes already rendered into the scratch folder are kept, so a stopped run resumes.
"""

import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from rich.progress import track
from scenes import Scene, lay_table, render, visible_things
from things import KINDS

from cfvqa_core.base.workspace import SAMPLE
from cfvqa_core.datasets.storing import Entry, write_dataset

SCENES = 160
# A plain ball of this colour could be taken for that fruit, so neither is asked about.
LOOKALIKES = {"red": "apple", "green": "apple", "yellow": "orange"}
NUMBERS = {2: "two", 3: "three"}


def questions(scene: Scene, seen: np.ndarray) -> Iterator[tuple[str, str, str | None]]:
    """Question, exact answer, and the kind of thing to look at (None: all of them)."""
    rng = np.random.default_rng([scene.seed, 2])
    counts = Counter(thing.kind for thing in scene.things)
    unclear = {LOOKALIKES.get(str(thing.colour)) for thing in scene.things if thing.kind == "ball"}
    for kind in counts:
        if not KINDS[kind].coloured and kind not in unclear:
            yield f"How many {kind}s are there?", str(counts[kind]), kind
    for index, thing in enumerate(scene.things):
        if thing.colour:
            yield f"What color is the {thing.kind}?", thing.colour, thing.kind
            across = np.nonzero(seen == index)[1].mean() / seen.shape[1]
            if abs(across - 0.5) > 0.18:
                side = "left" if across < 0.5 else "right"
                yield f"Is the {thing.kind} on the left or the right?", side, thing.kind
    present = rng.random() < 0.5
    kind = str(rng.choice([k for k in KINDS if (k in counts) == present and k not in unclear]))
    article = "an" if kind[0] in "aeiou" else "a"
    yield (
        f"Is there {article} {kind} on the table?",
        yes_or_no(present),
        kind if present else None,
    )
    yield from comparisons(scene, seen, unclear)


def comparisons(
    scene: Scene, seen: np.ndarray, unclear: set[str | None]
) -> Iterator[tuple[str, str, str | None]]:
    """Questions whose difficulty depends on the scene, so that their kind alone tells little."""
    rng = np.random.default_rng([scene.seed, 3])
    counts = Counter(thing.kind for thing in scene.things)
    places = {
        thing.kind: np.nonzero(seen == index)[1].mean() / seen.shape[1]
        for index, thing in enumerate(scene.things)
        if thing.colour
    }
    if len(places) == 2:
        first, second = sorted(places)
        if abs(gap := places[second] - places[first]) > 0.15:
            yield f"Is the {first} to the left of the {second}?", yes_or_no(gap > 0), None
    for kind, count in counts.items():
        if not KINDS[kind].coloured and kind not in unclear:
            number = rng.integers(2, 4)
            yield f"Are there exactly {NUMBERS[number]} {kind}s?", yes_or_no(count == number), kind
    colours = {thing.kind: thing.colour for thing in scene.things if thing.colour}
    kind = str(rng.choice(list(colours)))
    # The other thing's colour is in the picture too, which makes it the harder one to deny.
    colour = str(rng.choice(list(colours.values())))
    yield f"Is there a {colour} {kind}?", yes_or_no(colours[kind] == colour), kind


def yes_or_no(holds: bool) -> str:
    return "yes" if holds else "no"


def entries(scratch: Path) -> Iterator[Entry]:
    scratch.mkdir(parents=True, exist_ok=True)
    for seed in track(range(SCENES), "Rendering"):
        scene, photo = lay_table(seed), scratch / f"table-{seed:03}.jpg"
        if not photo.exists():
            Image.fromarray(render(scene)).save(photo, quality=85, optimize=True)
        seen = visible_things(scene)
        for question, answer, kind in questions(scene, seen):
            wanted = [
                index for index, thing in enumerate(scene.things) if kind in (thing.kind, None)
            ]
            mask = np.isin(seen, wanted).astype(np.float32)
            relevance = cv2.GaussianBlur(
                cv2.resize(mask, (48, 36), interpolation=cv2.INTER_AREA), (0, 0), 1.5
            )
            path = scratch / f"{photo.stem}-{kind or 'all'}.png"
            Image.fromarray((relevance / relevance.max() * 255).astype(np.uint8)).save(path)
            yield Entry(photo.name, photo, question, (answer,), (path,))


if __name__ == "__main__":
    found = list(entries(Path(sys.argv[1])))
    for old in ("images", "attention"):
        shutil.rmtree(SAMPLE / old, ignore_errors=True)
    write_dataset(SAMPLE, found, "renderer")
