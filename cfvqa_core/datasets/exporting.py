"""Write a data set in the hub's image-folder layout, so that it can also be added again."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from cfvqa_core.base.csv_files import write_csv
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import write_file
from cfvqa_core.base.progress import Progress
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.images import suffix_of, without_metadata
from cfvqa_core.datasets.items import VERDICTS, Item
from cfvqa_core.datasets.objects import OBJECTS
from cfvqa_core.datasets.readers.answers import read_answers
from cfvqa_core.datasets.readers.columns import EXPORTED, guess_columns

TABLE = "metadata.csv"
_ALWAYS = ("file_name", "question", "answer", "truth_from")
_OPTIONAL = (*EXPORTED[1:], "answers", "attention")


def write_export(dataset: Dataset, items: Sequence[Item], folder: Path, progress: Progress) -> None:
    """Fill an empty folder."""
    names = _write_images(dataset, items, folder, progress)
    titles = _own_titles(items)
    labels, painted, rows = dict(dataset.labels), dataset.painted_ids(), []
    for item in items:
        maps = dataset.maps_of_people(item) if item.maps or item.id in painted else []
        objects = labels.pop(item.image, ())
        rows.append(
            {
                "file_name": names[item.image],
                "question": item.question,
                "answer": item.answer,
                "truth_from": item.truth_from,
                "object": item.about.object,
                "object_size": "" if item.about.size is None else str(item.about.size),
                "pair": item.about.pair,
                "role": item.about.role,
                "mask": item.about.mask and _copied(dataset.mask_path(item), folder, "masks"),
                "labelled_objects": OBJECTS.dump_json(objects).decode() if objects else "",
                "verdicts": VERDICTS.dump_json(item.verdicts).decode() if item.verdicts else "",
                "answers": _all_answers(item),
                "attention": _listed([_copied(path, folder, "attention") for path in maps]),
                **{titles[title]: cell for title, cell in item.extra.items()},
            }
        )
    used = [title for title in _OPTIONAL if any(row[title] for row in rows)]
    header = [*_ALWAYS, *used, *titles.values()]
    write_csv([header, *([row.get(title, "") for title in header] for row in rows)], folder / TABLE)


def _write_images(
    dataset: Dataset, items: Sequence[Item], folder: Path, progress: Progress
) -> dict[str, str]:
    """Gives each stored image's path in the table."""
    paths, names = {item.image: dataset.image_path(item) for item in items}, {}
    for done, (image, path) in enumerate(paths.items()):
        progress("Writing the images", done, len(paths))
        data = without_metadata(path)
        name = _named_for(data, image)
        write_file(folder / name, data)
        # A spreadsheet would take a name that starts with a sign for a formula.
        names[image] = name if name[0].isalnum() else f"./{name}"
    return names


def _named_for(data: bytes, name: str) -> str:
    """A suffix is added, not changed, so that no two names become one."""
    suffix = suffix_of(data)
    return (
        name if name.lower().replace(".jpeg", ".jpg").endswith(str(suffix)) else f"{name}{suffix}"
    )


def _copied(path: Path, folder: Path, kind: str) -> str:
    (folder / kind).mkdir(exist_ok=True)
    shutil.copyfile(path, folder / kind / path.name)
    return f"{kind}/{path.name}"


def _all_answers(item: Item) -> str:
    """The first spelling that is read back as the same votes or accepted answers."""
    answers = list(item.accepted or item.answers)
    spellings = [item.answer, _listed(answers), "|".join(answers)]
    # A list without repeats would be taken for accepted answers, and twice the votes weigh the same.
    meant = (cell for cell in spellings if _is_read_as(cell, answers, bool(item.accepted)))
    cell = next(meant, _listed(answers * 2))
    return "" if cell == item.answer else cell


def _is_read_as(cell: str, answers: list[str], accepted: bool) -> bool:
    try:
        return read_answers([cell], None) == (answers, accepted)
    except UserError:
        return False


def _listed(texts: list[str]) -> str:
    return json.dumps(texts, ensure_ascii=False) if texts else ""


def _own_titles(items: Sequence[Item]) -> dict[str, str]:
    """The user's columns keep their headers, unless those would be read as another column."""
    own = dict.fromkeys(title for item in items for title in item.extra)

    def is_free(title: str) -> bool:
        found = guess_columns((*_ALWAYS, title), {})
        return not any(title in titles for titles in found.values())

    return {title: title if is_free(title) else f"{title} (yours)" for title in own}
