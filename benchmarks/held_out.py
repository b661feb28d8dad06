"""The questions that edits are measured on: one for each photo that the GAN never saw."""

from pathlib import Path

from cfvqa_core.api.data import add_dataset
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import Dataset, Item, dataset_names, open_dataset
from cfvqa_core.datasets.readers.folders import split_photos
from cfvqa_core.datasets.text.questions import question_type

HELD_OUT, REPORTED = 300, 200


def held_out_items(
    data: Path, workspace: Workspace, tuning: bool, kind: str | None = None
) -> tuple[Dataset, list[Item]]:
    """Each photo's first question, or its first of one kind. The photos are in a seeded order."""
    if "photos" not in dataset_names(workspace):
        add_dataset(workspace, "photos", data)
    dataset, items = open_dataset(workspace, "photos"), []
    photos = split_photos(data / "val2014", HELD_OUT)[1]
    for path in photos[REPORTED:] if tuning else photos[:REPORTED]:
        asked = sorted(dataset.by_image[path.name], key=lambda item: item.id)
        items += [i for i in asked if kind in (None, question_type(i.question, i.answer))][:1]
    return dataset, items
