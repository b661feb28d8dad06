"""What a user can make of a stored data set: pairs with known truth, or a folder to take away."""

import io
import os
import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from cfvqa_core.api.data import store
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_folder, scratch_folder, write_file
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.editor import Counterfactual, Editor
from cfvqa_core.counterfactuals.pairs import Asked, Pair, make_pair
from cfvqa_core.datasets.dataset import Dataset, open_dataset
from cfvqa_core.datasets.exporting import write_export
from cfvqa_core.datasets.images import as_shown, decode, encode
from cfvqa_core.datasets.items import About, Item, Role, Skipped
from cfvqa_core.datasets.objects import TRACE
from cfvqa_core.datasets.readers.question_table import Reading
from cfvqa_core.datasets.storing import Entry
from cfvqa_core.datasets.written_questions import likely_classes
from cfvqa_core.models.inpainting.catalogue import CachedInpainter
from cfvqa_core.models.vqa.kinds.predictions import failed_items
from cfvqa_core.models.workers import start_workers
from cfvqa_core.views.wording import count_of

# A page holds a download in memory.
MOST_ZIPPED = 10_000  # images
LARGEST_ZIP = 500_000_000  # bytes
PathLike = str | os.PathLike[str]


def make_pairs(
    name: str,
    new: str,
    *,
    limit: int | None = None,
    inpainter: str = "auto",
    workspace: str | Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Dataset:
    """Store the data set `new`: each photo of `name` that allows it, with and without an object.

    It stops at `limit` pairs. A stopped call goes on from where it was, and a finished one gives
    the stored data set.
    """
    place = Workspace.find(workspace)
    source = open_dataset(place, name)
    if source.pairs:
        raise UserError(f"{name} holds pairs already. Name the data set that they were made from.")
    if limit is not None and not (isinstance(limit, int) and limit > 0):
        raise UserError(f"The limit is {limit!r}. Give a number of pairs, from 1 upwards.")

    def read(scratch: Path) -> Reading:
        progress("Preparing to remove objects", 0, 0)
        with start_workers(cluster, workers) as started:
            return _read_pairs(
                source, CachedInpainter.named(place, started, inpainter), limit, scratch, progress
            )

    if new.casefold() == name.casefold():
        raise UserError(f"The pairs need a name of their own, such as {name}-pairs.")
    return store(place, new, read, progress, "compare")


def _read_pairs(
    source: Dataset,
    inpainter: CachedInpainter,
    limit: int | None,
    scratch: Path,
    progress: Progress,
) -> Reading:
    editor, reading, made = Editor.of(inpainter), Reading(), 0
    classes = {each.label for objects in source.labels.values() for each in objects} or None
    seen = [
        {item.about.object for item in items if item.about.size}
        for items in source.by_image.values()
    ]
    likely_beside = likely_classes(seen, classes)

    def rows_of(item: Item) -> list[Entry] | Skipped:
        image, labelled = as_shown(source.image_path(item)), source.labels.get(item.image)
        objects = labelled or (() if classes else editor.segmenter.detect(image, TRACE))
        pair = make_pair(editor, image, objects, lambda labels: likely_beside(item.image, labels))
        if isinstance(pair, str):
            return Skipped(item.image, pair)
        if _is_contradicted(pair, source.by_image[item.image]):
            return Skipped(item.image, "A person's answer about it differs from the detector's.")
        return list(_entries(item, image, pair, bool(classes), scratch))

    photos = [source.by_image[image][0] for image in sorted(source.by_image, key=digest)]
    for done, rows in enumerate(inpainter.workers.map(rows_of, photos), 1):
        for row in [rows] if isinstance(rows, Skipped) else rows:
            reading.add(row)
        made += not isinstance(rows, Skipped)
        progress("Making pairs", *((made, limit) if limit else (done, len(photos))))
        if made == limit:
            break
    if not made:
        raise UserError(
            f"No photo of {source.name} has an object that can be removed without a trace. Add more "
            "photos, or add them again with your own detection labels."
        )
    reading.notes.append(
        f"{made:,} of {count_of(done, 'photo')} from {source.name} gave a pair. Objects were found by "
        f"{'your labels' if classes else editor.segmenter.info.label}, and their places filled by "
        f"{inpainter.info.label}."
    )
    return reading


def _is_contradicted(pair: Pair, items: Collection[Item]) -> bool:
    """A person's correction outranks the detector."""
    stated = {each.text: each.answer for each in (pair.asked, pair.other)}
    return any(
        item.truth_from == "person" and stated.get(item.question, item.answer) != item.answer
        for item in items
    )


def _entries(
    item: Item, image: bytes, pair: Pair, is_labelled: bool, scratch: Path
) -> Iterator[Entry]:
    """The other object is asked about twice, since only that can show a change of mind."""
    key, stem = digest(item.image, length=12), Path(item.image).stem

    def saved(name: str, data: bytes) -> Path:
        write_file(path := scratch / key / f"{stem}{name}", data)
        return path

    def with_mask(role: Role, edit: Counterfactual) -> tuple[Path, Path]:
        mask = io.BytesIO()
        Image.fromarray(edit.region.mask).convert("L").save(mask, "PNG")
        return saved(f"-{role}.jpg", edit.file), saved(f"-{role}-mask.png", mask.getvalue())

    original = saved(".jpg", encode(decode(image))), None  # encoded as often as its edits are
    removed = with_mask("removed", pair.removed)
    rows: list[tuple[Role, tuple[Path, Path | None], Asked, str]] = [
        ("original", original, pair.asked, pair.asked.answer),
        ("other", original, pair.other, pair.other.answer),
        ("removed", removed, pair.asked, pair.answer_after),
        ("other", removed, pair.other, pair.other.answer),
        ("sham", with_mask("sham", pair.sham), pair.asked, pair.asked.answer),
    ]
    for role, (path, mask), asked, answer in rows:
        yield Entry(
            item.image,
            path,
            asked.text,
            (answer,),
            truth_from="labels" if is_labelled else "detector",
            about=About(asked.label, asked.size, key, role),
            mask=mask,
        )


@dataclass(frozen=True)
class Exported:
    folder: Path
    items: int
    images: int


def export_data(
    name: str,
    folder: PathLike,
    *,
    wrong_in: PathLike | None = None,
    workspace: str | Path | None = None,
    progress: Progress = silent,
) -> Exported:
    """Write the images without their metadata, any masks, and metadata.csv.

    `wrong_in` is the rows that `evaluate` wrote, as rows.csv or rows.csv#label. Only the questions
    on which that model was not right are then written.
    """
    dataset = open_dataset(Workspace.find(workspace), name)
    ids = failed_items(str(wrong_in), dataset) if wrong_in else None
    return _export(dataset, Path(folder).expanduser(), ids, progress)


def export_zip(workspace: Workspace, name: str, ids: Collection[str] | None = None) -> bytes:
    """The same folder, for a page to offer."""
    with scratch_folder(workspace.cache) as scratch:
        folder = _export(open_dataset(workspace, name), scratch / name, ids).folder
        return Path(shutil.make_archive(str(folder), "zip", scratch, name)).read_bytes()


def fits_a_download(workspace: Workspace, name: str, ids: Collection[str] | None = None) -> bool:
    dataset = open_dataset(workspace, name)
    paths = {dataset.image_path(item) for item in dataset.items if ids is None or item.id in ids}
    return len(paths) <= MOST_ZIPPED and sum(path.stat().st_size for path in paths) <= LARGEST_ZIP


def _export(
    dataset: Dataset, folder: Path, ids: Collection[str] | None, progress: Progress = silent
) -> Exported:
    """Those with the given ids, or all."""
    items = [item for item in dataset.items if ids is None or item.id in ids]
    if not items:
        raise UserError("The model failed on no question there, so there is nothing to write.")
    if folder.is_file() or (folder.exists() and any(folder.iterdir())):
        raise UserError(f"{folder} is not an empty folder. Name a new one.")
    with new_folder(folder.resolve()) as partial:
        write_export(dataset, items, partial, progress)
    return Exported(folder, len(items), len({item.image for item in items}))
