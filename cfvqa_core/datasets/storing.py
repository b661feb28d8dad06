"""Check what was read, and write it as a stored data set."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.datasets.extra_columns import number_notes
from cfvqa_core.datasets.images import load_image, load_map
from cfvqa_core.datasets.items import NOTHING_KNOWN, About, GivenVerdict, Item, Skipped, TruthFrom
from cfvqa_core.datasets.objects import Detection
from cfvqa_core.datasets.stored_format import Contents, Origins, write_contents
from cfvqa_core.datasets.text.answers import commonest, normalise
from cfvqa_core.datasets.text.choices import split_choices
from cfvqa_core.datasets.text.questions import MAX_QUESTION, normalise_question, tidied

MAX_ANSWER = 20_000
CONTRADICTIONS_LISTED = 1000


@dataclass(frozen=True, slots=True)
class Entry:
    """What a reader finds: a question with its files, before they are checked and stored."""

    where: str
    image: Path
    question: str
    answers: tuple[str, ...]
    maps: tuple[Path, ...] = ()
    extra: Mapping[str, str] = field(default_factory=dict)
    accepted: bool = False
    """Whether each of `answers` is right. Otherwise they are votes."""
    truth_from: TruthFrom = "table"
    about: About = NOTHING_KNOWN
    mask: Path | None = None
    objects: tuple[Detection, ...] = ()
    """A team's labels for the image. One of its entries is enough to hold them."""
    verdicts: tuple[GivenVerdict, ...] = ()


def write_dataset(
    folder: Path,
    entries: Iterable[Entry | Skipped],
    maps_by: str,
    progress: Progress = silent,
    notes: Sequence[str] = (),
) -> None:
    """Fill an empty folder. Entries that repeat an image and question pool their answers."""
    entries, questions = list(entries), _Questions(folder)
    skipped = []
    for done, entry in enumerate(entries):
        if done % 50 == 0:
            progress("Checking the images", done, len(entries))
        if isinstance(entry, Skipped):
            skipped.append(entry)
            continue
        try:
            questions.add(entry)
        except UserError as error:
            skipped.append(Skipped(entry.where, str(error)))
    if not questions.by_id:
        reasons = "".join(f"\n{each.where}: {each.reason}" for each in skipped[:3])
        raise UserError(f"No question could be read, so nothing was added.{reasons}")
    items = tuple(asked.item(key) for key, asked in questions.by_id.items())
    all_notes = (
        *notes,
        *_unanswered_note(items),
        *_accepted_note(items),
        *_bare_letters(items),
        *number_notes(item.extra for item in items),
        *_contradictions(questions.by_id.values()),
    )
    contents = Contents(items, maps_by, tuple(skipped), all_notes)
    write_contents(folder, contents, questions.labels, questions.origins())


def check_text(entry: Entry) -> None:
    if len(entry.question) > MAX_QUESTION or max(map(len, entry.answers), default=0) > MAX_ANSWER:
        raise UserError(
            f"Keep questions to {MAX_QUESTION:,} characters and answers to {MAX_ANSWER:,}."
        )
    if not any(map(str.isalnum, entry.question)):
        raise UserError("The question has no words. Write one.")


@dataclass(slots=True)
class _Asked:
    """The rows that ask one question about one image."""

    image: str
    maps: tuple[str, ...]
    rows: list[Entry]
    """Those with an answer, or else one without."""

    def item(self, key: str) -> Item:
        first, accepted = self.rows[0], self._accepted()
        answers = accepted[:1] or tuple(vote for row in self.rows for vote in _votes(row))
        return Item(
            key,
            self.image,
            tidied(self.rows[-1].question),
            commonest(answers) if answers else "",
            answers,
            self.maps,
            self._extra(),
            accepted if len(accepted) > 1 else (),
            first.truth_from if answers or first.truth_from == "person" else "",
            first.about,
            first.verdicts,
        )

    def _accepted(self) -> tuple[str, ...]:
        """There are none if a row votes for another answer, since all the rows are then votes."""
        accepted = [answer for row in self.rows if row.accepted for answer in row.answers]
        votes = (vote for row in self.rows if not row.accepted for vote in row.answers)
        if accepted and set(map(normalise, votes)) - set(map(normalise, accepted)):
            return ()
        return tuple(dict.fromkeys(accepted))

    def _extra(self) -> Mapping[str, str]:
        """The cells on which the rows agree. A voter's name, say, is no fact about the question."""
        first, *others = self.rows
        return {
            title: text
            for title, text in first.extra.items()
            if all(row.extra.get(title, text) == text for row in others)
        }

    def contradiction(self) -> str | None:
        first, *others = self.rows
        for other in () if others and self._accepted() else others:
            ours, theirs = commonest(_votes(first)), commonest(_votes(other))
            if normalise(ours) != normalise(theirs):
                return (
                    f"{first.where} and {other.where} contradict each other: "
                    f"{ours!r} and {theirs!r} for {first.question!r} about {self.image}."
                )
        return None


def _votes(row: Entry) -> tuple[str, ...]:
    return row.answers[:1] if row.accepted else row.answers


def _unanswered_note(items: Sequence[Item]) -> list[str]:
    if not (count := sum(not item.answer for item in items)):
        return []
    return [
        f"There is no true answer to {count:,} question{'s' * (count > 1)}. Until someone gives one "
        "on the Checking page, such a question serves edits and the answer-change task, and is not scored."
    ]


def _accepted_note(items: Sequence[Item]) -> list[str]:
    if not (count := sum(bool(item.accepted) for item in items)):
        return []
    return [
        f"For {count:,} question{'s' * (count > 1)}, any of several answers counts as right. "
        "If those are people's votes, add the data set again and say so (--answers votes)."
    ]


def _bare_letters(items: Sequence[Item]) -> list[str]:
    if not all(
        item.answer in set("ABCDE") and not split_choices(item.question)[1] for item in items
    ):
        return []
    return ["Every answer is a letter. If these stand for choices, give those in columns A, B, C…"]


def _contradictions(questions: Iterable[_Asked]) -> list[str]:
    found = list(filter(None, map(_Asked.contradiction, questions)))
    if not found:
        return []
    summary = (
        f"Repeated rows disagree on {len(found):,} question{'s' * (len(found) > 1)}. Their answers "
        "count as votes, and a question is judged only where eight in ten agree."
    )
    return [summary, *found[:CONTRADICTIONS_LISTED]]


class _Questions:
    def __init__(self, folder: Path) -> None:
        self._images = _DistinctFiles(folder / "images", lambda path: load_image(path, side=64))
        self._maps = _DistinctFiles(folder / "attention", load_map)
        self._masks = _DistinctFiles(folder / "masks", load_map)
        self.labels: dict[str, tuple[Detection, ...]] = {}
        self.by_id: dict[str, _Asked] = {}

    def origins(self) -> Origins:
        return {"/".join(path.parts[-3:]): name for path, name in self._images.by_path.items()}

    def add(self, entry: Entry) -> None:
        check_text(entry)
        maps = tuple(map(self._maps.add, entry.maps))
        image = self._images.add(entry.image)
        if entry.objects:
            self.labels[image] = entry.objects
        if entry.mask:
            entry = replace(entry, about=replace(entry.about, mask=self._masks.add(entry.mask)))
        key = digest(image, normalise_question(entry.question), length=12)
        asked = self.by_id.setdefault(key, _Asked(image, (), []))
        if not (asked.rows and asked.rows[0].answers):
            asked.rows = [entry]
        elif entry.answers:
            asked.rows.append(entry)
        asked.maps = tuple(dict.fromkeys(asked.maps + maps))


class _DistinctFiles:
    """Copies each readable file once. Equal files share a name, so a copy cannot leak a test."""

    def __init__(self, folder: Path, check: Callable[[Path], object]) -> None:
        folder.mkdir()
        self._folder, self._check = folder, check
        self.by_path: dict[Path, str] = {}
        self._by_content: dict[str, str] = {}
        self._refusals: dict[Path, str] = {}

    def add(self, path: Path) -> str:
        if path not in self.by_path and path not in self._refusals:
            try:
                self._check(path)
                self.by_path[path] = self._copy(path)
            except UserError as error:
                self._refusals[path] = str(error)
        if path in self._refusals:
            raise UserError(self._refusals[path])
        return self.by_path[path]

    def _copy(self, path: Path) -> str:
        content = digest(path.read_bytes())
        if content not in self._by_content:
            taken = (self._folder / path.name).exists()
            self._by_content[content] = f"{content[:8]}-{path.name}" if taken else path.name
            shutil.copyfile(path, self._folder / self._by_content[content])
        return self._by_content[content]
