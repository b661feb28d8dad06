"""See what is in each question's picture: its light, blur, clutter and scenes, and the object asked about."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.images import as_shown, load_image
from cfvqa_core.datasets.text.choices import split_choices
from cfvqa_core.datasets.text.questions import concept
from cfvqa_core.datasets.written_questions import DETECTOR_CLASSES
from cfvqa_core.evaluation.records import Looked, Question, Seen
from cfvqa_core.models import siglip
from cfvqa_core.models.segmenting.cached import CachedSegmenter

LEAST_PHOTOS = 60  # among fewer, a scene or a size would hardly ever have enough to be confirmed
MOST_FOR_SCENES = 2000
MOST_FOR_SIZES = 300  # the detector takes several times as long as SigLIP
MEASURED_SIDE = 320
SURE_DETECTION = 0.9
# "Orange" is mostly the colour, and the stemmer misses two plurals.
_CLASS_BY_NAME = {label: label for label in sorted(DETECTOR_CLASSES - {"orange"})} | {
    "phone": "cell phone",
    "table": "dining table",
    "hydrant": "fire hydrant",
    "plant": "potted plant",
    "ball": "sports ball",
    "racket": "tennis racket",
    "bat": "baseball bat",
    "buses": "bus",
    "knives": "knife",
}

Result = TypeVar("Result")

# A scene's name is worded in the locales. Descriptions with no name keep other photos out of it.
_RIVALS: tuple[dict[str, tuple[str, ...]], ...] = (
    {
        "snow": ("snow", "a ski slope"),
        "water": ("a beach", "the sea", "a lake or a river", "a surfer on a wave"),
        "street": ("a city street", "a road"),
        "railway": ("a railway",),
        "sky": ("the sky", "an airport"),
        "countryside": ("a grassy field", "a forest", "a zoo", "a park"),
        "sports-ground": ("a tennis court", "a baseball field", "a skate park", "a soccer field"),
        "kitchen": ("a kitchen",),
        "bathroom": ("a bathroom",),
        "living-room": ("a living room", "a bedroom"),
        "office": ("an office desk",),
        "shop": ("a shop or a market",),
        "industry": ("a factory or a warehouse", "a building site"),
        "rain": ("rain",),
        "": (
            "a meal on a table",
            "a person",
            "a group of people",
            "a pet",
            "an umbrella",
            "an object",
        ),
    },
    {
        "animals": ("an animal", "a pet", "a bird", "farm animals", "wild animals"),
        "food": ("food", "a meal on a table", "fruit or vegetables"),
        "vehicles": (
            "a car or a truck",
            "a bus",
            "a train",
            "an airplane",
            "a motorcycle",
        ),
        "sport": ("someone playing a sport", "someone skiing", "someone surfing"),
        "people": ("a person", "a group of people", "a child"),
        "text": ("a sign with text", "a document or a chart"),
        "": (
            *("a kitchen", "a bathroom", "a living room", "a bedroom", "an office desk"),
            *("a city street", "a building", "a boat", "an object"),
        ),
    },
    {
        "indoors": (
            *("a kitchen", "a bathroom", "a living room", "a bedroom", "an office desk"),
            *("a meal on a table", "something indoors"),
        ),
        "outdoors": (
            *("snow", "a beach", "a city street", "a railway", "the sky", "a grassy field"),
            *("a park", "a zoo", "a tennis court", "a baseball field", "something outdoors"),
        ),
    },
)
SCENES = tuple(name for rivals in _RIVALS for name in rivals if name)
_SUBJECTS = tuple(
    dict.fromkeys(each for rivals in _RIVALS for subjects in rivals.values() for each in subjects)
)
DESCRIPTIONS = tuple(f"a photo of {subject}." for subject in _SUBJECTS)
LEAST_FIT = 0.03  # a photo that no description fits as well as this has none of those scenes


def measure(picture: Image.Image) -> Seen:
    """Blur and clutter ignore contrast, so that a dark photo is not taken for a blurred or plain one."""
    grey = np.asarray(picture.convert("L"), np.float32)
    softened = cv2.GaussianBlur(grey, (0, 0), 1.5)
    blur = max(  # by direction, since a movement blurs only one
        (np.diff(softened, axis=axis) ** 2).sum() / ((np.diff(grey, axis=axis) ** 2).sum() + 1)
        for axis in (0, 1)
    )
    stretched = (softened - softened.min()) * 255 / max(np.ptp(softened), 1)
    clutter = (cv2.Canny(stretched.astype(np.uint8), 40, 100) > 0).mean()
    return Seen(round(float(grey.mean()) / 255, 3), round(float(blur), 3), round(float(clutter), 3))


def scenes_of(fits: np.ndarray) -> tuple[str, ...]:
    """Of each set of rivals, the one that fits best. `fits` has a place for each of the DESCRIPTIONS."""
    fit = dict(zip(_SUBJECTS, fits.tolist(), strict=True))
    winners = (
        max((fit[each], name) for name, subjects in rivals.items() for each in subjects)
        for rivals in _RIVALS
    )
    return tuple(name for best, name in winners if name and best >= LEAST_FIT)


@lru_cache(maxsize=10_000)
def object_named(question: str) -> str:
    """The detector's class that a question names, if it names just one beside any people."""
    left, named = _concepts(split_choices(question)[0]), set()
    for name in sorted(_CLASS_BY_NAME, key=len, reverse=True):
        if (words := _concepts(name)) in left:
            named.add(_CLASS_BY_NAME[name])
            left = left.replace(words, " ")  # a hot dog is no dog
    named = named - {"person"} or named
    return named.pop() if len(named) == 1 else ""


@lru_cache(maxsize=1000)
def _concepts(text: str) -> str:
    return f" {' '.join(map(concept, re.findall('[a-z]+', text.casefold())))} "


@dataclass(frozen=True)
class Looker:
    """It looks at one image of each photo, since an edit leaves the light and the scene as they were."""

    dataset: Dataset
    siglip: siglip.CachedSiglip
    segmenter: CachedSegmenter | None = None
    """Without it, an object has a size only if its question was written with one."""
    progress: Progress = silent

    def look(self, questions: Sequence[Question]) -> tuple[tuple[Question, ...], Looked]:
        """Fill in what is `seen`. A model that cannot be had leaves its part out, and is named."""
        measured, large = self._measure(questions)
        scenes: Mapping[str, tuple[str, ...]] = {}
        sizes: Mapping[str, float] = {}
        looked = Looked(photos=len(measured), large=len(large))
        if len(large) >= LEAST_PHOTOS:
            try:
                scenes = self._scenes(dict(list(large.items())[:MOST_FOR_SCENES]))
            except UserError as error:
                looked = replace(looked, scenes_error=str(error))
            try:
                sizes = self._sizes([question for question in questions if question.photo in large])
            except UserError as error:
                looked = replace(looked, sizes_error=str(error))
        looked = replace(looked, with_scenes=len(scenes), with_sizes=len(sizes))
        return _joined(questions, measured, scenes, sizes), looked

    def look_again(self, questions: Sequence[Question], with_scenes: bool) -> tuple[Question, ...]:
        """For further questions, however few, once it is known whether scenes matter."""
        measured, large = self._measure(questions)
        return _joined(questions, measured, self._scenes(large) if with_scenes else {}, {})

    def _measure(self, questions: Sequence[Question]) -> tuple[dict[str, Seen], dict[str, Path]]:
        """By photo: the measures, and the paths of those that are large enough for a model."""

        def one(path: Path) -> tuple[Seen, bool]:
            try:
                picture = load_image(path, MEASURED_SIDE)
            except UserError:  # a table of predictions can be scored without its pictures
                return Seen(), False
            return measure(picture), max(picture.size) >= siglip.SIDE

        paths: dict[str, Path] = {}
        for question in questions:
            paths.setdefault(question.photo, self._path(question))
        found = self._each("Measuring the pictures", one, paths)
        large = {photo: paths[photo] for photo, (_, is_large) in found.items() if is_large}
        return {photo: seen for photo, (seen, _) in found.items()}, large

    def _scenes(self, paths: Mapping[str, Path]) -> dict[str, tuple[str, ...]]:
        self.progress("Naming the scenes", 0, len(paths))
        described = self.siglip.descriptions(DESCRIPTIONS)

        def one(path: Path) -> tuple[str, ...]:
            return scenes_of(described @ self.siglip.picture(as_shown(path)))

        return self._each("Naming the scenes", one, paths)

    def _sizes(self, questions: Sequence[Question]) -> dict[str, float]:
        """By question id, where a question from a table names an object that the detector finds."""
        unsized = [
            question
            for question in questions
            if not question.about.object and object_named(question.text)
        ]
        paths = {question.image: self._path(question) for question in unsized}
        if not (segmenter := self.segmenter) or len(paths) < LEAST_PHOTOS:
            return {}
        some = dict(list(paths.items())[:MOST_FOR_SIZES])
        found = self._each("Sizing objects", lambda path: segmenter.detect(as_shown(path)), some)
        sizes = {}
        for question in unsized:
            shares = [
                each.share
                for each in found.get(question.image, ())
                if each.label == object_named(question.text) and each.score >= SURE_DETECTION
            ]
            if shares:
                sizes[question.id] = round(max(shares), 6)
        return sizes

    def _path(self, question: Question) -> Path:
        return self.dataset.image_path(self.dataset.by_image[question.image][0])

    def _each(
        self, doing: str, work: Callable[[Path], Result], paths: Mapping[str, Path]
    ) -> dict[str, Result]:
        found = {}
        for name, result in zip(paths, self.siglip.workers.map(work, paths.values()), strict=True):
            found[name] = result
            self.progress(doing, len(found), len(paths))
        return found


def _joined(
    questions: Sequence[Question],
    measured: Mapping[str, Seen],
    scenes: Mapping[str, tuple[str, ...]],
    sizes: Mapping[str, float],
) -> tuple[Question, ...]:
    def seen(question: Question) -> Seen:
        return replace(
            measured[question.photo],
            scenes=scenes.get(question.photo, ()),
            object=question.about.object or object_named(question.text),
            size=sizes.get(question.id, question.about.size),
        )

    return tuple(replace(question, seen=seen(question)) for question in questions)
