"""Whether a model looks at the right thing: remove objects, and ask again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path

from cfvqa_core.base.files import write_file
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.progress import Progress
from cfvqa_core.counterfactuals.choosing import can_lose_asked, has_natural_edits
from cfvqa_core.counterfactuals.editor import Counterfactual, Editor
from cfvqa_core.counterfactuals.prober import EDIT_REPEATS, ORIGINAL_REPEATS, Prober
from cfvqa_core.counterfactuals.search import BUDGET
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.images import as_shown, decode, encode
from cfvqa_core.datasets.items import Item
from cfvqa_core.evaluation.records import Probe
from cfvqa_core.judging.judge import Judge
from cfvqa_core.models.vqa.answer import about_image
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.occlusion import OCCLUSION_LOOKS
from cfvqa_core.study.episodes import Panel, image_name

PHOTOS_TRIED = 4  # for each probe that is wanted, at most
_EDITS, _CONTROLS = 2 * BUDGET + 1, 2 * 2  # two searches and min; two controls for max and for min
MOST_LOOKS = OCCLUSION_LOOKS + ORIGINAL_REPEATS + _EDITS * (1 + EDIT_REPEATS) + _CONTROLS
"""The requests that one probe can take."""


def in_turns(items: Sequence[Item]) -> list[int]:
    """One question on each image, before a second on any. A table's first is often of one kind."""
    turns, asked = {}, Counter[str]()
    for row in sorted(range(len(items)), key=lambda row: digest(items[row].id)):
        turns[row] = asked[items[row].image]
        asked[items[row].image] += 1
    return sorted(range(len(items)), key=turns.__getitem__)


def rows_to_probe(
    editor: Editor,
    items: Sequence[Item],
    path_of: Callable[[Item], Path],
    count: int,
    progress: Progress,
) -> tuple[list[int], int]:
    """Rows whose photos have edits that pass, and how many photos were passed over.

    First come those that can lose what is asked about, one for each photo, and by a yes-or-no question
    only if no other will do: a model that looks may well keep its "no" once the object is gone.
    """
    by_image = defaultdict(list)
    for row in in_turns(items):
        by_image[items[row].image].append(row)
    tried = list(by_image.values())[: PHOTOS_TRIED * count]

    def can_lose(row: int) -> bool:
        item = items[row]
        return can_lose_asked(editor, as_shown(path_of(item)), item.question, item.answer)

    telling: list[int] = []
    for rows in tried:
        if len(telling) < count:
            progress("Finding photos to edit", len(telling), count)
            open_first = sorted(rows, key=lambda row: items[row].answer.casefold() in ("yes", "no"))
            telling += islice(filter(can_lose, open_first), 1)
    usable = {items[row].image: True for row in telling}
    others = (row for turn in zip_longest(*tried) for row in turn if row not in (None, *telling))
    chosen = telling.copy()
    for row in sorted(others, key=lambda row: items[row].image in usable):
        if len(chosen) == count:
            break
        if (item := items[row]).image not in usable:
            progress("Finding photos to edit", len(chosen), count)
            usable[item.image] = has_natural_edits(editor, as_shown(path_of(item)))
        chosen += [row] if usable[item.image] else []
    return chosen, list(usable.values()).count(False)


def probe(
    editor: Editor,
    model: CachedModel,
    judge: Judge,
    dataset: Dataset,
    items: Sequence[Item],
    rows: Sequence[int],
    folder: Path,
) -> Iterator[Probe]:
    """A probe of each of those rows of `items`. The edited pictures are written to `folder`."""

    def panel(item: Item, made: Counterfactual) -> Panel:
        name = image_name(made.file)
        write_file(folder / name, encode(decode(made.file)))
        return Panel(name, item.question, made.answer, made.confidence, item.image, made.record)

    def one(row: int) -> Probe:
        item = items[row]
        prober = Prober(editor, model, judge, as_shown(dataset.image_path(item)), item.question)
        with about_image(item.image):
            heatmap = prober.heatmap(model.spec.methods[0])
            ranked = prober.ranked(heatmap, ranks=("max", "min"), strict=True)
            most, least = (prober.explained(made) for _, made in ranked)
            at_random = panel(item, prober.at_random())
        return Probe(row, panel(item, most), panel(item, least), most.signal, at_random)

    return model.map(one, rows)
