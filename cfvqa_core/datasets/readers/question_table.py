"""Turn a table's rows into questions, each with its image and its answers."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import cast, get_args

from cfvqa_core.base.csv_files import unguarded
from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.items import VERDICTS, About, Role, Skipped, TruthFrom
from cfvqa_core.datasets.objects import OBJECTS
from cfvqa_core.datasets.readers.answers import (
    AnswerKind,
    first_number,
    read_answers,
    read_choices,
    with_its_choices,
)
from cfvqa_core.datasets.readers.cells import listed, parsed, present, text_of
from cfvqa_core.datasets.readers.columns import EXPORTED, Found
from cfvqa_core.datasets.readers.conversations import read_turns
from cfvqa_core.datasets.readers.finding import Finder, OwnFiles, embedded_bytes, save_embedded
from cfvqa_core.datasets.readers.records import Record
from cfvqa_core.datasets.storing import Entry
from cfvqa_core.datasets.text.choices import Choices
from cfvqa_core.datasets.text.questions import tidied

MAX_ROWS = 1_000_000
MAX_VALUES = 20_000_000  # votes and extra cells
MAX_EXTRA = 200  # characters; a longer cell is no category
_NUMBERING_WITHIN = 200  # rows
_PANEL = 5  # people; a list so long may be their votes, though no two agree
_SWALLOWED_ROW = re.compile(r"\n.*\.(jpe?g|png)\s*([,;\t|]|$)", re.IGNORECASE)
Cells = dict[str, list[object]]
Files = Finder | OwnFiles


@dataclass
class Reading:
    """All that was read from one source."""

    entries: list[Entry | Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the user should know of how it was read."""
    columns: Found = field(default_factory=dict)
    _values: int = 0

    def add(self, entry: Entry | Skipped) -> None:
        self.entries.append(entry)
        if isinstance(entry, Entry):
            self._values += len(entry.answers) + len(entry.extra)
        if len(self.entries) > MAX_ROWS or self._values > MAX_VALUES:
            raise too_many_rows()


def too_many_rows() -> UserError:
    return UserError(
        f"A data set can have {MAX_ROWS:,} rows, with {MAX_VALUES:,} votes and extra cells in all. "
        "Add a part of this one."
    )


def read_questions(
    records: Iterable[Record],
    columns: Found,
    kind: AnswerKind | None,
    files: Files,
    scratch: Path,
    into: Reading,
) -> None:
    """Add an entry for each question, or the reason why it is skipped."""
    rows, records = _Rows(columns, kind, files, scratch), iter(records)
    if "choices" in columns:
        first = list(islice(records, _NUMBERING_WITHIN))
        rows.learn_numbering(first)
        records = chain(first, records)
    start, named = len(into.entries), []
    for entry, written in chain.from_iterable(map(rows.read, records)):
        into.add(entry)
        named.append(written)
    contested = files.contested()
    panel = None if kind else _panel_size(into.entries[start:])
    for at, written in enumerate(named, start):
        entry = into.entries[at]
        if written in contested:
            why = f"{written} was not found, and the file of that name may be another row's."
            into.entries[at] = Skipped(entry.where, f"{why} Keep the images' folders.")
        elif isinstance(entry, Entry) and entry.accepted and len(entry.answers) == panel:
            into.entries[at] = replace(entry, accepted=False)


def _panel_size(entries: Sequence[Entry | Skipped]) -> int | None:
    """How many people voted on nearly every question, as ten did in TextVQA."""
    sizes = Counter(len(e.answers) for e in entries if isinstance(e, Entry) and not e.accepted)
    size, count = max(sizes.items(), key=lambda pair: pair[1], default=(0, 0))
    return size if size >= _PANEL and count > 0.8 * len(entries) else None


class _Rows:
    def __init__(
        self, columns: Found, kind: AnswerKind | None, files: Files, scratch: Path
    ) -> None:
        self._names = {title: name for name, titles in columns.items() for title in titles}
        self._choice_titles = columns.get("choices", [])
        self._kind, self._files, self._scratch = kind, files, scratch
        self._first_number: int | None = None
        self._embedded_by_index: dict[str, Path] = {}

    def learn_numbering(self, records: list[Record]) -> None:
        samples = []
        for record in records:
            try:
                answers, _ = self._answers(self._sorted(record)[0])
                choices = self._choices(record)
            except UserError:
                continue
            samples += [(answer, choices) for answer in answers]
        self._first_number = first_number(samples)

    def read(self, record: Record) -> Iterator[tuple[Entry | Skipped, str]]:
        """Each of the record's questions, and its image's path as it was written."""
        try:
            if record.problem:
                raise UserError(f"The row cannot be read: {record.problem}.")
            cells, extra = self._sorted(record)
            questions = _turns(cells) if "conversation" in cells else [cells]
        except UserError as error:
            yield Skipped(record.where, sys.intern(str(error))), ""
            return
        for number, cells in enumerate(questions, 1):
            where = f"{record.where}, turn {number}" if len(questions) > 1 else record.where
            try:
                yield self._entry(where, cells, extra, self._choices(record))
            except UserError as error:
                yield Skipped(where, sys.intern(str(error))), ""

    def _entry(
        self, where: str, cells: Cells, extra: dict[str, str], choices: Choices
    ) -> tuple[Entry, str]:
        question, images = _question(cells), _images(cells)
        answers, accepted = self._answers(cells)
        for name, value in (("image", images), ("question", question)):
            if not value:
                raise _empty(name, cells[name])
        if len(images) > 1:
            raise UserError(f"It has {len(images)} images, and a question can be about only one.")
        if any(cells["needs earlier"]):
            raise UserError(
                "It may need the turns before it, and a model is asked each question alone. "
                "Give it a record of its own, in words that stand alone."
            )
        embedded = self._embedded_image(images[0], extra.get("index"))
        written = "" if embedded else _file_name(images[0])
        image = embedded or self._files.find(written)
        question, answers = with_its_choices(question, answers, choices, self._first_number)
        maps = [self._map(value) for cell in cells["attention"] for value in _file_values(cell)]
        entry = Entry(where, image, question, tuple(answers), tuple(maps), extra, accepted)
        return self._as_exported(entry, cells) if "truth_from" in cells else entry, written

    def _as_exported(self, entry: Entry, cells: Cells) -> Entry:
        """With what `data export` wrote beside the question."""
        said = {name: present(cells[name][0]) if cells[name] else "" for name in EXPORTED}
        for name, kind in (("truth_from", TruthFrom), ("role", Role)):
            if said[name] not in get_args(kind):
                known = ", ".join(filter(None, get_args(kind)))
                raise UserError(f"Its {name} is none of {known}. Correct it, or rename the column.")
        try:
            size = float(said["object_size"]) if said["object_size"] else None
            objects = OBJECTS.validate_json(said["labelled_objects"] or "[]")
            verdicts = VERDICTS.validate_json(said["verdicts"] or "[]")
        except ValueError:
            raise UserError(
                "Its object_size, labelled_objects or verdicts is damaged. Empty it."
            ) from None
        return replace(
            entry,
            # An answer that was typed into an exported table is that table's.
            truth_from=cast(TruthFrom, said["truth_from"] or "table"),
            about=About(said["object"], size, said["pair"], cast(Role, said["role"])),
            mask=self._map(said["mask"]) if said["mask"] else None,
            objects=objects,
            verdicts=verdicts,
        )

    def _answers(self, cells: Cells) -> tuple[list[str], bool]:
        answers, accepted = read_answers(cells["answer"], self._kind)
        return (answers, accepted) if answers else read_answers(cells["top answer"], self._kind)

    def _sorted(self, record: Record) -> tuple[Cells, dict[str, str]]:
        """The known columns' cells, and the text of the others."""
        cells: Cells = defaultdict(list)
        extra: dict[str, str] = {}
        for title, value in zip(record.header, record.values, strict=False):
            if "truth_from" in self._names and isinstance(value, str):
                value = unguarded(value)
            if title in self._names:
                cells[self._names[title]].append(value)
            elif title:
                _add_extra(extra, title, value)
        return cells, extra

    def _choices(self, record: Record) -> Choices:
        if not self._choice_titles:
            return {}
        by_title = dict(zip(record.header, record.values, strict=False))
        return read_choices([by_title.get(title) for title in self._choice_titles])

    def _embedded_image(self, value: object, index: str | None) -> Path | None:
        """VLMEvalKit embeds a photo once, and later rows give the index of the row that has it."""
        path = self._embedded(value)
        if path and index:
            self._embedded_by_index[index] = path
        return path or self._embedded_by_index.get(_file_name(value))

    def _map(self, value: object) -> Path:
        return self._embedded(value) or self._files.find(_file_name(value))

    def _embedded(self, value: object) -> Path | None:
        data = embedded_bytes(value)
        name = _file_name(value) if isinstance(value, dict) else ""
        return None if data is None else save_embedded(data, name, self._scratch)


def _turns(cells: Cells) -> list[Cells]:
    """A conversation as rows. Each reply goes in a list, so that no bar or bracket divides it."""
    return [
        cells
        | {
            "image": turn.images,
            "question": [[turn.question]],
            "answer": [[turn.answer]],
            "needs earlier": [turn.needs_earlier],
        }
        for turn in read_turns(cells["conversation"][0], _images(cells))
    ]


def _images(cells: Cells) -> list[object]:
    return [value for cell in cells["image"] for value in _file_values(cell, several=False)]


def _question(cells: Cells) -> str:
    values = [each for cell in cells["question"] for each in _unlisted(cell)]
    if len(values) > 1 or any(isinstance(value, dict) for value in values):
        raise UserError("It holds several questions, or more than text. Give each question a row.")
    question = present(values[0]) if values else ""
    if _SWALLOWED_ROW.search(question):
        raise UserError("Its question swallows the rows below it. Look for an unclosed quote.")
    return tidied(question.replace("<image>", " "))  # where a chat model's prompt puts the image


def _unlisted(cell: object) -> list[object]:
    """A question may start with a bracket of its own, so only a whole list of texts is one."""
    if isinstance(cell, str) and cell.startswith(("['", '["')) and cell.endswith("]"):
        cell = parsed(cell)
    return cell if isinstance(cell, list) else [cell]


def _file_values(cell: object, several: bool = True) -> list[object]:
    """A cell's files. Only where `several` are usual does a bar separate them."""
    value = listed(cell) if several else parsed(cell)
    values = value if isinstance(value, list) else [value]
    return [each for each in values if not _is_blank(each)]


def _is_blank(value: object) -> bool:
    if isinstance(value, dict):
        return not value.get("bytes") and not _file_name(value)
    return isinstance(value, str | float | None) and not present(value)


def _file_name(value: object) -> str:
    if isinstance(value, dict):
        keys = ("path", "file_name", "filename", "src", "url")
        return next(filter(None, (present(value.get(key)) for key in keys)), "")
    return text_of(value) if isinstance(value, str | int | float | Path) else ""


def _empty(name: str, cells: list[object]) -> UserError:
    marker = next((text_of(cell) for cell in cells if isinstance(cell, str) and cell.strip()), "")
    state = f"holds {marker[:20]}, which marks a missing value" if marker else "is empty"
    return UserError(f"The {name} cell {state}. Fill it in.")


def _add_extra(extra: dict[str, str], title: str, value: object) -> None:
    """Short texts and numbers, also from within a record, as GQA's types.semantic is."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if isinstance(inner, str | bool) and str(key).isidentifier():
                _add_extra(extra, sys.intern(f"{title}.{key}"), inner)
    elif isinstance(value, str | int | float) and 0 < len(text := present(value)) <= MAX_EXTRA:
        extra[sys.intern(title)] = sys.intern(text)
