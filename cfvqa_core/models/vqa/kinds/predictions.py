"""A table of predictions that were made elsewhere. It answers its data set's questions, and no others."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from cfvqa_core.base.csv_files import unguarded
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.readers.cells import present, text_of
from cfvqa_core.datasets.readers.columns import COLUMNS, Columns, find_columns, plain
from cfvqa_core.datasets.readers.records import Header
from cfvqa_core.datasets.readers.tables import open_tables
from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.datasets.text.choices import split_choices
from cfvqa_core.datasets.text.questions import normalise_question
from cfvqa_core.models.vqa.answer import Answer, Failure, quote, whole_reply
from cfvqa_core.models.vqa.model import VQAModel
from cfvqa_core.models.vqa.spec import ModelSpec

MISSING = Answer("", None, "missing")
_OWN_ID = "id|index|idx|qid|pid|uid|(question|sample|item)id"
_COLUMNS: Columns = {
    "prediction": ("modelreply", "modelprediction", "modelanswer"),
    "confidence": "(model|prediction|reply)?(confidence|conf|probability|prob)",
    "item": (),
    "id": _OWN_ID,
    "image": COLUMNS["image"],
    "question": COLUMNS["question"][0],
    "model": (),
    "failure": (),
    "correct": (),
}
_NO_REPLY = "Failed to obtain answer via API"  # what VLMEvalKit writes in a reply's place
Row = dict[str, str]


class Model(VQAModel):
    def __init__(self, spec: ModelSpec) -> None:
        raise UserError(
            f"{spec.name} is a table of predictions, and cannot be asked about a new or an edited picture. "
            "Name the model itself."
        )

    @staticmethod
    def revision_of(name: str) -> str:
        path, _ = _parts(name)
        _check_exists(path)
        return digest(path.read_bytes(), length=16)


@dataclass(frozen=True)
class Predictions:
    by_item: dict[str, Answer]
    unknown: list[str]
    """Where the rows are that fit no question of the data set."""


def read_predictions(name: str, dataset: Dataset) -> Predictions:
    """`name` is a path, perhaps with `#label` for one of the table's models."""
    finder, unknown = _Finder(dataset), []
    found: dict[str, tuple[str, Answer]] = {}
    for where, row in _rows(*_parts(name)):
        if not (item := finder.item_for(where, row)):
            unknown.append(where)
            continue
        said = _reply(where, row)
        first_place, first = found.setdefault(item.id, (where, said))
        if normalise(first.answer) != normalise(said.answer):
            raise UserError(
                f"{first_place} and {where} contradict each other: {quote(first.answer)!r} and "
                f"{quote(said.answer)!r} for {quote(item.question)!r} about {item.image}. Keep one."
            )
    if not found:
        raise UserError(
            f"No row of {name} fits a question of {dataset.name}. Give each row its image and question, "
            "or an id that the data set's table had too."
        )
    return Predictions({item: said for item, (_, said) in found.items()}, unknown)


def failed_items(name: str, dataset: Dataset) -> set[str]:
    """The ids of the questions whose rows, as `evaluate` wrote them, say that the reply was not right."""
    finder, rows = _Finder(dataset), _rows(*_parts(name))
    if not all("correct" in row for _, row in rows):
        raise UserError(
            f"{name} has no column called correct. Write it with `cfvqa evaluate --out`."
        )
    found = [(finder.item_for(where, row), row["correct"].casefold()) for where, row in rows]
    if not any(item for item, _ in found):
        raise UserError(f"No row of {name} is about {dataset.name}. Name that data set's report.")
    return {item.id for item, correct in found if item and correct in ("false", "0")}


def _parts(name: str) -> tuple[Path, str]:
    whole = Path(name).expanduser()
    path, _, label = name.rpartition("#")
    return (whole, "") if whole.is_file() or not path else (Path(path).expanduser(), label)


def _check_exists(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"There is no table of predictions at {path}. Check the path.")


def _columns(header: Header) -> dict[str, str]:
    """By name, each known column's header. Results in VQA's own layout call the reply "answer"."""
    found = {name: titles[0] for name, titles in find_columns(header, _COLUMNS).items()}
    if set(map(plain, header)) == {"questionid", "answer"}:
        found["prediction"] = next(title for title in header if plain(title) == "answer")
    return found


def _rows(path: Path, label: str) -> list[tuple[str, Row]]:
    _check_exists(path)
    table = open_tables(path, lambda header: len(_columns(header)))[0]
    if "prediction" not in (titles := _columns(table.header)):
        raise UserError(f"{path.name} has no column called prediction or model_reply. Rename one.")
    rows = []
    for record in table.records:
        if record.problem:
            raise UserError(f"{record.where}: {record.problem.rstrip('.')}.")
        cells: dict[str, Any] = dict(zip(record.header, record.values, strict=False))
        row = {name: present(cells.get(title)) for name, title in titles.items()}
        row["prediction"] = text_of(cells.get(titles["prediction"]))  # "N/A" is a reply too
        row = {name: unguarded(text) for name, text in row.items()}
        rows.append((record.where, row | {"id column": plain(titles.get("id", ""))}))
    labels = list(dict.fromkeys(row.get("model", "") for _, row in rows))
    if (label and label not in labels) or (not label and len(labels) > 1):
        held = ", ".join(f"{path.name}#{each}" for each in labels if each) or path.name
        raise UserError(f"Name one of the models in {path.name}: {held}.")
    return [(where, row) for where, row in rows if not label or row["model"] == label]


def _reply(where: str, row: Row) -> Answer:
    if row["prediction"].startswith(_NO_REPLY):
        return MISSING
    failure = next((each for each in get_args(Failure) if each == row.get("failure")), None)
    confidence = None
    if written := row.get("confidence", "").replace(",", "."):
        try:
            confidence = float(written.removesuffix("%")) / (100 if written.endswith("%") else 1)
        except ValueError:
            confidence = -1
        if not 0 <= confidence <= 1:
            raise UserError(f"{where}: the confidence is {quote(written)!r}. Give one from 0 to 1.")
    return whole_reply(row["prediction"], confidence, failure)


class _Finder:
    """Finds a row's item: by cfvqa's id, by its image and question, or by the user's own id."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._by_id = dataset, {item.id: item for item in dataset.items}
        self._by_own_id: dict[tuple[str, str], list[Item]] = defaultdict(list)
        self._by_question: dict[str, list[Item]] = defaultdict(list)
        for item in dataset.items:
            for title, cell in item.extra.items():
                if re.fullmatch(_OWN_ID, plain(title)):
                    self._by_own_id[plain(title), cell].append(item)
            for wording in _wordings(item):
                self._by_question[wording].append(item)

    def item_for(self, where: str, row: Row) -> Item | None:
        if item := self._by_id.get(row.get("item") or row.get("id", "")):
            return item
        found = list(self._candidates(row))
        if exact := [items for items in found if len(items) == 1]:
            return exact[0][0]
        if any(found):
            raise UserError(
                f"{where} fits several questions of {self._dataset.name}. Give the image's folder too, "
                "or an id that the data set's table had."
            )
        return None

    def _candidates(self, row: Row) -> Iterator[list[Item]]:
        question = normalise_question(row.get("question", ""))
        images = self._dataset.images_named(row["image"]) if row.get("image") else []
        on_image = [item for image in images for item in self._dataset.by_image.get(image, ())]
        yield [item for item in on_image if question in _wordings(item)]
        own = self._by_own_id.get((row["id column"], row.get("id", "")), [])
        # A hint may stand before the question, but an id from another table must not pass.
        yield [
            item
            for item in own
            if any(question in each or each in question for each in _wordings(item))
        ]
        asking = self._by_question.get(question, [])
        if not (row.get("image") or own) and (len(asking) == 1 or not row.get("id")):
            yield asking


def _wordings(item: Item) -> set[str]:
    """With its choices, and without."""
    return {normalise_question(text) for text in (item.question, split_choices(item.question)[0])}
