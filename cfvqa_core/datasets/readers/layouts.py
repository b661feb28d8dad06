"""Work out what is at a path, and read it: a table in any known layout, or photos alone."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.items import Skipped
from cfvqa_core.datasets.readers.answers import AnswerKind
from cfvqa_core.datasets.readers.binary_files import frame_table
from cfvqa_core.datasets.readers.columns import (
    REQUIRED,
    Chosen,
    needed_columns_in,
    settle_columns,
)
from cfvqa_core.datasets.readers.finding import SPLIT, Finder, OwnFiles, split_of
from cfvqa_core.datasets.readers.folders import Folders, is_image, is_table, is_zip
from cfvqa_core.datasets.readers.labels import read_labels
from cfvqa_core.datasets.readers.photos import Detect, ask_of_each, read_detected, read_labelled
from cfvqa_core.datasets.readers.question_table import (
    MAX_ROWS,
    Reading,
    read_questions,
    too_many_rows,
)
from cfvqa_core.datasets.readers.records import Header, Record, Table
from cfvqa_core.datasets.readers.tables import open_tables
from cfvqa_core.datasets.readers.text_files import MAX_BYTES
from cfvqa_core.datasets.readers.vqa_v2 import question_files, read_vqa_v2
from cfvqa_core.datasets.storing import Entry, check_text
from cfvqa_core.datasets.text.questions import check_question

if TYPE_CHECKING:
    import pandas as pd

# Where a folder holds tables of questions in several formats, the first of these is read.
_PREFERRED = ((".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson"), (".parquet",), (".json",), (".txt",))
_TABLES_TRIED = 300
_SELDOM_TABLES = (".txt", ".json")  # licences, labels and cameras' notes lie beside photos too
_SHARD = re.compile(r"-?\d+-of-\d+(-[0-9a-f]{8,})?|(?<![^/])\d{4,5}(?=\.parquet)")


@dataclass(frozen=True)
class Source:
    """Where a data set is, and what the user has said about it."""

    path: Path
    images: Path | None = None
    """A folder or a zip, if the images are not with the table."""
    table: str | None = None
    """Which of a folder's or a zip's tables to read."""
    columns: Chosen = field(default_factory=dict)
    answers: AnswerKind | None = None
    """What several answers to a question are, if not what their layout implies."""
    labels: Path | None = None
    """Detection labels to write questions from, in place of any table."""
    ask: Sequence[str] = ()
    """The user's own questions, to put to every photo."""


class SeveralTables(UserError):
    def __init__(self, names: list[str]) -> None:
        super().__init__(
            f"There are several tables ({', '.join(names[:5])}). "
            "Choose the one to read (--table), or keep only it."
        )
        self.names = names


class Opened:
    """A source whose zips are unpacked in `scratch`."""

    def __init__(self, source: Source, scratch: Path) -> None:
        path, images = source.path.expanduser(), source.images and source.images.expanduser()
        if not path.exists():
            raise UserError(f"There is nothing at {path}. Name a folder, a table or a zip.")
        if images and not (images.is_dir() or is_zip(images)):
            raise UserError(f"There is no folder or zip at {images}. Name the one with the images.")
        named_table = path.is_file() and not is_zip(path)
        if named_table and (source.labels or is_image(path)):
            raise UserError(f"{path.name} is one file. Name the folder or the zip of the photos.")
        places = [path.parent if named_table else path, *([images] if images else [])]
        for question in source.ask:
            check_text(Entry("", path, check_question(question), ()))
        self._source, self._scratch = source, scratch
        self._folders = Folders([place.absolute() for place in places], scratch)
        self._score = partial(needed_columns_in, chosen=source.columns)
        self._reading = Reading()
        self._official = self._official_files(path.absolute() if named_table else None)
        self._tables = [path.absolute()] if named_table else []
        self.photos: list[Path] = []
        """Those to write questions about, where there is no table."""
        if not (self._official or named_table):
            if source.labels or self._has_no_table():
                self.photos = list(filter(is_image, self._folders.files))
            if not self.photos:
                self._tables = self._choose_tables()

    def header(self) -> Header:
        """The first table's, or none where the layout leaves no columns to choose."""
        return open_tables(self._tables[0], self._score)[0].header if self._tables else ()

    def read(self, rows: int | None = None, detect: Detect | None = None) -> Reading:
        """All of it, or the first `rows`. Without `detect`, no question comes from the detector."""
        if self.photos:
            self._read_photos(rows, detect)
        elif self._official:
            entries = read_vqa_v2(self._official, list(self._folders.files))
            for entry in islice(entries, rows):
                if isinstance(entry, Entry) and self._source.answers == "accepted":
                    entry = replace(entry, accepted=True)
                self._reading.add(entry)
        else:
            for path in self._tables[: 1 if rows else None]:
                self._read_file(path, rows)
        if self._source.ask:
            asked = (each.image for each in self._reading.entries if isinstance(each, Entry))
            photos = self.photos or list(dict.fromkeys(asked))
            ask_of_each(self._source.ask, photos[:rows], self._reading)
        return self._reading

    def _read_photos(self, rows: int | None, detect: Detect | None) -> None:
        has_own = bool(self._source.ask)
        if self._source.labels:
            labels = read_labels(self._source.labels.expanduser(), self._scratch / "labels")
            return read_labelled(self.photos, labels, rows, has_own, self._reading)
        others = [f for f in self._folders.files if f.suffix.lower() in (*_SELDOM_TABLES, ".xml")]
        if others:
            self._reading.notes.append(
                f"Files such as {others[0].name} were not read. If they hold detection labels, "
                "give them as such (--labels). If one is a table of questions, name it (--table)."
            )
        if detect:
            read_detected(self.photos, detect, has_own, self._reading)

    def _has_no_table(self) -> bool:
        found = list(filter(is_table, self._folders.files))
        if self._source.table or self._source.columns:
            return False
        if any(path.suffix.lower() not in _SELDOM_TABLES for path in found):
            return False
        return not any(self._columns_in(path) > 1 or _is_broken(path) for path in _largest(found))

    def _official_files(self, named: Path | None) -> list[Path]:
        if named:
            beside = named.parent.glob("*.json") if named.suffix == ".json" else ()
            return [named] if named in question_files([named, *beside]) else []
        is_stated = self._source.table or self._source.labels
        return [] if is_stated else question_files(self._folders.files)

    def _read_file(self, path: Path, rows: int | None) -> None:
        table, *others = open_tables(path, self._score)
        columns = settle_columns(table.name, table.header, self._source.columns)
        self._reading.columns = self._reading.columns or columns
        self._note_encoding(table)
        if rows is None:
            self._check_length(path, table)
        records = self._labelled(table, path) if len(self._tables) > 1 else table.records
        finder, kind = Finder(path, self._folders), self._source.answers
        read_questions(islice(records, rows), columns, kind, finder, self._scratch, self._reading)
        for other in others:
            if self._score(other.header) == len(REQUIRED):
                why = f"Only {table.name} was read. Put all the rows in one table."
                self._reading.add(Skipped(other.name, why))

    def _check_length(self, path: Path, table: Table) -> None:
        """Counting the rows takes a fraction of the time that reading them does."""
        if table.most_rows > MAX_ROWS:
            records = open_tables(path, self._score)[0].records
            if next(islice(records, MAX_ROWS, None), None):
                raise too_many_rows()

    def _labelled(self, table: Table, path: Path) -> Iterator[Record]:
        """With the file's folders in each place, and its split as one more column."""
        name = self._name(path)
        split, folders = split_of([name]), name.removesuffix(path.name)
        for record in table.records:
            record = record._replace(where=folders + record.where)
            if split and "split" not in table.header:
                record = record._replace(
                    header=("split", *record.header), values=[split, *record.values]
                )
            yield record

    def _note_encoding(self, table: Table) -> None:
        if table.encoding and not table.encoding.lower().startswith(("utf", "ascii")):
            self._reading.notes.append(
                f"{table.name} was read as {table.encoding}. If letters look wrong, save it as UTF-8."
            )

    def _choose_tables(self) -> list[Path]:
        found = list(filter(is_table, self._folders.files))
        if wanted := self._source.table:
            found = [path for path in found if f"/{self._name(path)}".endswith(f"/{wanted}")]
        if not found:
            raise _no_table(wanted)
        usable = self._usable(found)
        if not usable:
            found = [path for path in found if path.suffix.lower() != ".txt"] or found
        chosen = usable or found
        names = [self._name(path) for path in chosen]
        if len(chosen) > 1 and not (usable and _are_parts_of_one(names)):
            raise SeveralTables(names)
        if usable and len(found) > 1:
            self._reading.notes.append(_which_were_read(names))
        return chosen

    def _usable(self, found: list[Path]) -> list[Path]:
        """Those with the needed columns: a download also holds licences, settings and the like."""
        if len(found) == 1:
            return found
        for suffixes in _PREFERRED:
            paths = [path for path in found if path.suffix.lower() in suffixes]
            usable = sorted(p for p in _largest(paths) if self._columns_in(p) == len(REQUIRED))
            # A part that cannot be read must not be passed over, so it is read, and says why.
            series = {_without_shard(self._name(path)) for path in usable}
            if usable:
                return [path for path in paths if _without_shard(self._name(path)) in series]
        return []

    def _columns_in(self, path: Path) -> int:
        try:
            return self._score(open_tables(path, self._score)[0].header)
        except UserError:
            return 0

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folders.files[path]).as_posix()


def read_frame(
    frame: "pd.DataFrame", columns: Chosen, kind: AnswerKind | None, scratch: Path
) -> Reading:
    table, reading = frame_table(frame), Reading()
    found = settle_columns(table.name, table.header, columns)
    read_questions(table.records, found, kind, OwnFiles(), scratch, reading)
    return reading


def _is_broken(path: Path) -> bool:
    """JSON that cannot be read may be the table, and reading it as one says what is wrong."""
    if path.suffix.lower() != ".json":
        return False
    if path.stat().st_size > MAX_BYTES:
        return True
    try:
        json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return True
    return False


def _largest(paths: list[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: -path.stat().st_size)[:_TABLES_TRIED]


def _without_shard(name: str) -> str:
    return _SHARD.sub("", name.casefold())


def _are_parts_of_one(names: list[str]) -> bool:
    """Whether the names differ only by split and shard, as train-00000-of-00002.parquet does."""
    return len({SPLIT.sub("", _without_shard(name)) for name in names}) == 1


def _which_were_read(names: list[str]) -> str:
    if len(names) == 1:
        return f"Of the tables there, {names[0]} was read."
    listing = ", ".join(names[:4]) + (", and so on" if len(names) > 4 else "")
    return f"{len(names)} tables were read as one: {listing}. To read only one, use --table."


def _no_table(wanted: str | None) -> UserError:
    if wanted:
        return UserError(f"There is no table called {wanted} there. Check its name.")
    return UserError(
        "Found neither photos nor a table. Name a folder or a zip of photos, with or without a table "
        "(CSV, TSV, xlsx, JSON or Parquet) that has the columns image, question and answer."
    )
