"""Read a folder of photos that has no table: find their objects, and write questions about those."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.images import load_image
from cfvqa_core.datasets.items import Skipped
from cfvqa_core.datasets.objects import Detection
from cfvqa_core.datasets.readers.labels import Labelled
from cfvqa_core.datasets.readers.question_table import Reading
from cfvqa_core.datasets.storing import Entry
from cfvqa_core.datasets.written_questions import write_questions

Objects = Sequence[Detection] | UserError
"""What is in a photo, or why that is not known."""
Detect = Callable[[Sequence[Path]], Iterable[Objects]]
_USE_LABELS = (
    "It knows 80 everyday classes. For others, give your own detection labels (--labels), "
    "or your own questions (--ask)."
)


def read_detected(photos: Sequence[Path], detect: Detect, has_own: bool, into: Reading) -> None:
    """`has_own` says whether the user asks questions too, which keeps every photo."""
    photos = _distinct(photos, into)
    found = _known(dict(zip(photos, detect(photos), strict=True)), into)
    written = write_questions(found, None)
    sure = sum(map(bool, written.values()))
    if found and not (sure or has_own):
        raise UserError(f"The detector is sure of no object in these photos. {_USE_LABELS}")
    if sure < len(found) / 2:
        into.notes.append(
            f"The detector is sure of an object in only {sure:,} of {len(found):,} photos. {_USE_LABELS}"
        )
    if sure:
        into.notes.append(
            "A detector wrote the true answers, and a few in a hundred will be wrong. "
            "Correct them on the Checking page."
        )
    _add(written, "The detector is sure of no object in it.", has_own, into)


def read_labelled(
    photos: Sequence[Path],
    labels: Sequence[Labelled],
    most: int | None,
    has_own: bool,
    into: Reading,
) -> None:
    """Of at `most` so many photos. Every instance of a labelled class is taken to be labelled."""
    matched = _matched(photos, labels)
    if not matched:
        raise UserError(
            f"No labels are for these photos. They name {labels[0].photo.stem}, say, and the "
            f"first photo is {photos[0].name}. Give the photos the names that the labels have."
        )
    with_labels = _distinct([photo for photo in photos if photo in matched][:most], into)
    found = _known({photo: _objects(photo, matched[photo]) for photo in with_labels}, into)
    classes = {each.label for objects in found.values() for each in objects}
    written = write_questions(found, classes)
    written.update((photo, []) for photo in photos if photo not in matched)
    _add(written, "It has no labels that a question can be written from.", has_own, into)


def ask_of_each(questions: Sequence[str], photos: Iterable[Path], into: Reading) -> None:
    for photo in photos:
        for question in questions:
            into.add(Entry(photo.name, photo, question, ()))


def _distinct(photos: Sequence[Path], into: Reading) -> list[Path]:
    by_content: dict[str, Path] = {}
    for photo in photos:
        try:
            first = by_content.setdefault(digest(photo.read_bytes()), photo)
        except OSError as error:
            into.add(Skipped(photo.name, f"It cannot be read: {error.strerror}."))
            continue
        if first != photo:
            into.add(Skipped(photo.name, f"It is a copy of {first.name}."))
    return list(by_content.values())


def _known(found: dict[Path, Objects], into: Reading) -> dict[Path, Sequence[Detection]]:
    known = {}
    for photo, objects in found.items():
        if isinstance(objects, UserError):
            into.add(Skipped(photo.name, str(objects)))
        else:
            known[photo] = objects
    return known


def _add(written: dict[Path, list[Entry]], why_none: str, has_own: bool, into: Reading) -> None:
    for photo, entries in written.items():
        for entry in entries:
            into.add(entry)
        if not (entries or has_own):
            into.add(Skipped(photo.name, why_none))


def _matched(photos: Sequence[Path], labels: Sequence[Labelled]) -> dict[Path, Labelled]:
    """By name. Where photos share one, by the folders that their paths have in common."""
    by_stem = defaultdict(list)
    for photo in photos:
        by_stem[photo.stem].append(photo)
    claims: dict[Path, list[tuple[int, Labelled]]] = defaultdict(list)
    for each in labels:
        likeness = {p: len({*p.parts} & {*each.photo.parts}) for p in by_stem[each.photo.stem]}
        best = [photo for photo in likeness if likeness[photo] == max(likeness.values())]
        if len(best) == 1:
            claims[best[0]].append((likeness[best[0]], each))
    return {photo: max(rivals, key=lambda rival: rival[0])[1] for photo, rivals in claims.items()}


def _objects(photo: Path, labelled: Labelled) -> Objects:
    try:
        width, height = load_image(photo, side=256).size
    except UserError as error:
        return error
    if labelled.size and abs(labelled.size[0] / labelled.size[1] * height / width - 1) > 0.05:
        return UserError("Its labels are for a picture of another shape. Was it turned or cropped?")
    return labelled.objects
