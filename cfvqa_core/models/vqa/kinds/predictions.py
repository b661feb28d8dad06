"""A table of predictions that were made elsewhere. It answers its data set's questions, and no others."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.readers.columns import COLUMNS, Columns, find_columns, plain
from cfvqa_core.datasets.readers.records import Header
from cfvqa_core.datasets.readers.tables import Row, open_tables, rows_of
from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.datasets.text.choices import split_choices
from cfvqa_core.datasets.text.questions import normalise_question
from cfvqa_core.models.vqa.answer import Answer, Failure, quote, whole_reply
from cfvqa_core.models.vqa.kinds import TABLE_ENDING
from cfvqa_core.models.vqa.model import VQAModel
from cfvqa_core.models.vqa.spec import ModelSpec

MISSING = Answer("", None, "missing")
_COLUMNS: Columns = {
    "prediction": ("modelreply", "modelprediction", "modelanswer"),
    "confidence": "(model|prediction|reply)?(confidence|conf|probability|prob)",
    "item": (),
    "id": "index|idx|qid|pid|uid|(question|sample|item)id",
    "image": COLUMNS["image"],
    "question": COLUMNS["question"][0],
    "model": (),
    "failure": (),
    "correct": (),
}
_NO_REPLY = "Failed to obtain answer via API"  # what VLMEvalKit writes in a reply's place


class Model(VQAModel):
    def __init__(self, spec: ModelSpec) -> None:
        raise UserError(
            f"{spec.name} is a table of predictions, and cannot be asked about a new or an edited picture. "
            "Name the model itself."
        )

    @staticmethod
    def revision_of(name: str) -> str:
        path, _ = _parts(name)
        return digest(path.read_bytes(), length=16)


@dataclass(frozen=True)
class Predictions:
    by_item: dict[str, Answer]
    unknown: list[str]
    """Where the rows are that fit no question of the data set."""


def read_predictions(name: str, dataset: Dataset) -> Predictions:
    """`name` is a path, perhaps with `#label` for one of the table's models."""
    found: dict[str, tuple[str, Answer]] = {}
    unknown = []
    for row, item in _rows_with_items(name, dataset):
        if not item:
            unknown.append(row.where)
            continue
        said = _reply(row)
        first_place, first = found.setdefault(item.id, (row.where, said))
        if normalise(first.answer) != normalise(said.answer):
            raise UserError(
                f"{first_place} and {row.where} contradict each other: {quote(first.answer)!r} and "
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
    found = _rows_with_items(name, dataset)
    if not all("correct" in row.cells for row, _ in found):
        raise UserError(
            f"{name} has no column called correct. Write it with `cfvqa evaluate --out`."
        )
    if not any(item for _, item in found):
        raise UserError(f"No row of {name} is about {dataset.name}. Name that data set's report.")
    return {
        item.id for row, item in found if item and row.get("correct").casefold() in ("false", "0")
    }


def _parts(name: str) -> tuple[Path, str]:
    """The table and the label. Either may hold a #, so the table ends with its suffix."""
    ending = TABLE_ENDING.search(name)
    end = ending.end() if ending else len(name)
    if not (path := Path(name[:end]).expanduser()).is_file():
        raise UserError(f"There is no table of predictions at {path}. Check the path.")
    return path, name[end + 1 :]


def _columns(header: Header) -> dict[str, str]:
    """By name, each known column's header. Results in VQA's own layout call the reply "answer"."""
    found = {name: titles[0] for name, titles in find_columns(header, _COLUMNS).items()}
    if set(map(plain, header)) == {"questionid", "answer"}:
        found["prediction"] = next(title for title in header if plain(title) == "answer")
    return found


def _rows_with_items(name: str, dataset: Dataset) -> list[tuple[Row, Item | None]]:
    """The named model's rows, each with the item that it fits, if any."""
    path, label = _parts(name)
    table = open_tables(path, lambda header: len(_columns(header)))[0]
    if "prediction" not in (titles := _columns(table.header)):
        raise UserError(f"{path.name} has no column called prediction or model_reply. Rename one.")
    rows = list(rows_of(table, titles))
    labels = list(dict.fromkeys(row.get("model") for row in rows))
    if (label and label not in labels) or (not label and len(labels) > 1):
        held = ", ".join(f"{path.name}#{each}" for each in labels if each) or path.name
        raise UserError(f"Name one of the models in {path.name}: {held}.")
    finder = _Finder(dataset, titles.get("id", ""))
    return [(row, finder.item_for(row)) for row in rows if not label or row.get("model") == label]


def _reply(row: Row) -> Answer:
    text = row.cells["prediction"]  # "N/A" is a reply too
    if text.startswith(_NO_REPLY):
        return MISSING
    failure = next((each for each in get_args(Failure) if each == row.get("failure")), None)
    confidence = None
    if written := row.get("confidence").replace(",", "."):
        try:
            confidence = float(written.removesuffix("%")) / (100 if written.endswith("%") else 1)
        except ValueError:
            confidence = -1
        if not 0 <= confidence <= 1:
            raise UserError(
                f"{row.where}: the confidence is {quote(written)!r}. Give one from 0 to 1."
            )
    return whole_reply(text, confidence, failure)


class _Finder:
    """Finds a row's item: by cfvqa's id, by its image and question, or by the user's own id."""

    def __init__(self, dataset: Dataset, id_title: str) -> None:
        self._dataset = dataset
        self._by_own_id: dict[str, list[Item]] = defaultdict(list)
        self._by_question: dict[str, list[Item]] = defaultdict(list)
        for item in dataset.items:
            for title, cell in item.extra.items():
                if id_title and plain(title) == plain(id_title):
                    self._by_own_id[cell].append(item)
            for wording in _wordings(item):
                self._by_question[wording].append(item)

    def item_for(self, row: Row) -> Item | None:
        if item := self._dataset.by_id.get(row.get("item") or row.get("id")):
            return item
        found = list(self._candidates(row))
        if exact := [items for items in found if len(items) == 1]:
            return exact[0][0]
        if any(found):
            raise UserError(
                f"{row.where} fits several questions of {self._dataset.name}. Give the image's folder "
                "too, or an id that the data set's table had."
            )
        return None

    def _candidates(self, row: Row) -> Iterator[list[Item]]:
        question = normalise_question(row.get("question"))
        images = self._dataset.images_named(row.get("image"))
        on_image = [item for image in images for item in self._dataset.by_image.get(image, ())]
        yield [item for item in on_image if question in _wordings(item)]
        own = self._by_own_id.get(row.get("id"), [])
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
