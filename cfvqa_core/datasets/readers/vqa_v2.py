"""Read the official VQA v2 files, and join VQA-HAT's maps to them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.dataset import Skipped
from cfvqa_core.datasets.readers.entries import Entry
from cfvqa_core.datasets.text.questions import normalise_question

_QUESTIONS = re.compile(r"v2_OpenEnded_mscoco_(\w+)_questions\.json")
_PHOTO = re.compile(r"COCO_\w+_(\d{12})\.\w+")
_MAP = re.compile(r"(\d+)_\d\.png")


@dataclass(frozen=True, slots=True)
class Annotated:
    """An official question, whether or not its photo is here."""

    where: str
    image_id: int
    question: str
    answers: tuple[str, ...]
    maps: tuple[Path, ...]


def is_vqa_v2(files: list[Path]) -> bool:
    return any(_QUESTIONS.fullmatch(file.name) for file in files)


def read_vqa_v2(files: list[Path]) -> Iterator[Entry | Skipped]:
    photos = {int(match[1]): file for file in files if (match := _PHOTO.fullmatch(file.name))}
    absent: Counter[int] = Counter()
    for each in read_annotations(files):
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


def read_annotations(files: list[Path]) -> Iterator[Annotated | Skipped]:
    named = {file.name: file for file in files}
    unused = {file for file in files if _MAP.fullmatch(file.name)}
    for name, file in named.items():
        if not (match := _QUESTIONS.fullmatch(name)) or match[1].startswith("test"):
            continue
        annotations = f"v2_mscoco_{match[1]}_annotations.json"
        if annotations not in named:
            raise UserError(f"{name} has no answers beside it. Add {annotations} to the folder.")
        answers = {
            str(record.get("question_id")): record.get("answers")
            or [record.get("multiple_choice_answer")]
            for record in _records(named[annotations], "annotations")
        }
        maps = _maps(named.get(f"OpenEnded_mscoco_{match[1]}_questions.json"), unused)
        for record in _records(file, "questions"):
            where = f"{name}, question {record.get('question_id')}"
            try:
                image, question = int(record["image_id"]), record["question"].strip()
                given = tuple(answer.strip() for answer in answers[str(record["question_id"])])
            except (KeyError, TypeError, ValueError, AttributeError):
                yield Skipped(where, "Its image_id, question or answer is missing.")
                continue
            found = maps.get((image, normalise_question(question)), []) if maps else []
            unused.difference_update(found)
            yield Annotated(where, image, question, given, tuple(found))
    if unused:
        yield Skipped(
            f"{len(unused):,} attention maps, such as {min(unused).name}",
            "They match no VQA v2 question. They are joined through VQA v1's "
            "OpenEnded_mscoco_*_questions.json, which must be in the folder.",
        )


def _maps(v1_questions: Path | None, files: set[Path]) -> dict[tuple[int, str], list[Path]]:
    """Maps carry VQA v1 ids, from which only image and question text lead to the v2 question."""
    by_id = defaultdict(list)
    for file in sorted(files):
        by_id[int(file.stem.split("_")[0])].append(file)
    records = _records(v1_questions, "questions") if v1_questions and files else []
    return {
        (record["question_id"] // 10, normalise_question(str(record.get("question")))): found
        for record in records
        if (found := by_id.get(record.get("question_id", -1)))
    }


def _records(path: Path, key: str) -> list[dict[str, Any]]:
    def slim(record: dict[str, Any]) -> Any:
        # Two million answers as dicts would take most of a gigabyte.
        return record.get("answer", record)

    try:
        records = json.loads(path.read_bytes(), object_hook=slim)[key]
        return [record for record in records if isinstance(record, dict)]
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"{path.name} is not a VQA file of {key} ({error}). Download it again."
        ) from error
