"""VQA v2's layout of questions and annotations, which OK-VQA shares, and VQA-HAT's maps."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.items import Skipped
from cfvqa_core.datasets.readers.cells import text_of
from cfvqa_core.datasets.readers.finding import coco_id
from cfvqa_core.datasets.readers.folders import is_image
from cfvqa_core.datasets.readers.text_files import MAX_BYTES, check_size
from cfvqa_core.datasets.storing import Entry
from cfvqa_core.datasets.text.questions import normalise_question

_V2_QUESTIONS = re.compile(r"v2_OpenEnded_mscoco_\w+_questions\.json")
_MAP = re.compile(r"(\d+)_\d\.png")
Maps = dict[tuple[int, str], list[Path]]
"""By image id and normalised question."""


@dataclass(frozen=True, slots=True)
class Annotated:
    """An official question, whether or not its photo is here."""

    where: str
    image_id: int
    question: str
    answers: tuple[str, ...]
    maps: tuple[Path, ...]


def question_files(files: Iterable[Path]) -> list[Path]:
    """The files of questions in this layout. Beside VQA v2's, those of v1 serve only for the maps."""
    named = {file.name: file for file in files if file.suffix == ".json"}
    v2 = [file for name, file in named.items() if _V2_QUESTIONS.fullmatch(name)]
    return v2 or [
        file
        for name, file in named.items()
        if "questions" in name and (_annotations_name(name) in named or "OpenEnded_mscoco" in name)
    ]


def read_vqa_v2(questions: list[Path], files: list[Path]) -> Iterator[Entry | Skipped]:
    photos = _photos(files)
    absent: Counter[int] = Counter()
    for each in read_annotations(questions, files):
        if isinstance(each, Skipped):
            yield each
        elif each.image_id in photos:
            yield Entry(each.where, photos[each.image_id], each.question, each.answers, each.maps)
        else:
            absent[each.image_id] += 1
    if absent:
        where = f"{absent.total():,} questions on {len(absent):,} photos"
        yield Skipped(
            where, f"Their photos are not in the folder, such as COCO image {min(absent)}."
        )


def read_annotations(questions: list[Path], files: list[Path]) -> Iterator[Annotated | Skipped]:
    named = {file.name: file for file in files}
    map_files = sorted(file for file in files if _MAP.fullmatch(file.name))
    unused, has_v1 = set(map_files), False
    for file in questions:
        if "_mscoco_test" in file.name:
            continue  # its answers are not public
        annotations = _annotations_name(file.name)
        if annotations not in named:
            raise UserError(
                f"{file.name} has no answers beside it. Add {annotations} to the folder."
            )
        v1_questions = named.get(file.name.removeprefix("v2_"))
        has_v1 = has_v1 or v1_questions is not None
        maps = _maps(v1_questions, map_files) if v1_questions and map_files else {}
        for each in _annotated(file, named[annotations], maps):
            if isinstance(each, Annotated):
                unused.difference_update(each.maps)
            yield each
    if unused:
        yield _unused_maps(unused, has_v1)


def _annotations_name(questions: str) -> str:
    return questions.replace("OpenEnded_", "").replace("questions", "annotations")


def _photos(files: list[Path]) -> dict[int, Path]:
    """By number. The name that these files were published with goes before COCO 2017's."""
    photos = {}
    for file in sorted(filter(is_image, files), key=lambda file: file.name.startswith("COCO_")):
        if (number := coco_id(file.name)) is not None:
            photos[number] = file
    return photos


def _annotated(questions: Path, annotations: Path, maps: Maps) -> Iterator[Annotated | Skipped]:
    answers = {
        text_of(record.get("question_id")): record.get("answers")
        or [record.get("multiple_choice_answer")]
        for record in _records(annotations, "annotations")
    }
    for record in _records(questions, "questions"):
        where = f"{questions.name}, question {record.get('question_id')}"
        try:
            image, question = int(record["image_id"]), record["question"].strip()
            given = tuple(filter(None, map(text_of, answers[text_of(record["question_id"])])))
        except (KeyError, TypeError, ValueError, AttributeError):
            given = ()
        if not given:
            yield Skipped(where, "Its image_id, question or answer is missing.")
            continue
        found = maps.get((image, normalise_question(question)), []) if maps else []
        yield Annotated(where, image, question, given, tuple(found))


def _maps(v1_questions: Path, files: list[Path]) -> Maps:
    """Maps carry VQA v1 ids, from which only image and question text lead to the v2 question."""
    by_id = defaultdict(list)
    for file in files:
        by_id[int(file.stem.split("_")[0])].append(file)
    maps = {}
    for record in _records(v1_questions, "questions"):
        if found := by_id.get(record.get("question_id", -1)):
            image = record["question_id"] // 10
            maps[image, normalise_question(str(record.get("question")))] = found
    return maps


def _unused_maps(unused: set[Path], has_v1: bool) -> Skipped:
    where = f"{len(unused):,} attention maps, such as {min(unused).name}"
    if has_v1:
        return Skipped(where, "Their questions are not in this data set, so they are not needed.")
    return Skipped(
        where,
        "They are named by VQA v1's ids. To use them, add v1's OpenEnded_mscoco_*_questions.json.",
    )


def _records(path: Path, key: str) -> list[dict[str, Any]]:
    def slim(record: dict[str, Any]) -> Any:
        # Two million answers as dicts would take most of a gigabyte.
        if "question_id" in record:
            return record
        return record.get("answer", record)

    check_size(path, MAX_BYTES)
    try:
        records = json.loads(path.read_bytes(), object_hook=slim)[key]
        return [record for record in records if isinstance(record, dict)]
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"{path.name} is not a VQA file of {key} ({error}). Download it again."
        ) from error
