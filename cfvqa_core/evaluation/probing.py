"""Whether a model looks at the right thing: remove the objects that matter most and least, and ask."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from cfvqa_core.base.files import write_file
from cfvqa_core.base.hashes import digest
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.counterfactuals.record import Counterfactual
from cfvqa_core.counterfactuals.regions.outlines import outline
from cfvqa_core.datasets.dataset import Dataset, Item
from cfvqa_core.datasets.images import as_shown, decode, encode
from cfvqa_core.evaluation.records import Probe, Removal
from cfvqa_core.models.vqa.answer import about_image


def rows_to_probe(items: Sequence[Item], count: int) -> list[int]:
    """One question on each image, before a second on any. A table's first is often of one kind."""
    turns, asked = {}, Counter[str]()
    for row in sorted(range(len(items)), key=lambda row: digest(items[row].id)):
        turns[row] = asked[items[row].image]
        asked[items[row].image] += 1
    return sorted(range(len(items)), key=turns.__getitem__)[:count]


def probe(
    editor: Editor,
    dataset: Dataset,
    items: Sequence[Item],
    rows: Sequence[int],
    folder: Path,
) -> Iterator[Probe]:
    """A probe of each of those rows of `items`. The edited pictures are written to `folder`."""

    def removal(edit: Counterfactual) -> Removal:
        name = f"{digest(edit.file)}.jpg"
        write_file(folder / name, encode(decode(edit.file)))
        edge = outline(edit.region)
        return Removal(name, edit.subject.name, edit.answer, edit.confidence, edit.changed, edge)

    def one(row: int) -> Probe:
        item = items[row]
        image = as_shown(dataset.image_path(item))
        with about_image(item.image):
            edits = dict(
                editor.ranked(image, item.question, regions="objects", ranks=("max", "min"))
            )
        most, least = edits["max"], edits["min"]
        return Probe(row, removal(most), removal(least), most.signal)

    return editor.model.map(one, rows)
