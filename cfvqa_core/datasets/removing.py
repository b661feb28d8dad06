"""Remove a data set, and say beforehand what will be lost."""

from pathlib import Path

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import remove_folder
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import check_exists, open_dataset


def describe_loss(workspace: Workspace, name: str) -> str:
    folder = _folder(workspace, name)
    try:
        dataset = open_dataset(workspace, name)
        held = (
            f"its {len(dataset.items):,} questions and its copy of {len(dataset.by_image):,} images"
        )
    except UserError:  # a damaged data set must still be removable
        held = "its questions and its copy of the images"
    painted = len(list(folder.glob("painted-v*/*/[!.]*.png")))
    maps = (
        f" It also erases the attention maps that were painted for it ({painted:,})."
        if painted
        else ""
    )
    return (
        f"Removing {name} erases {held}.{maps} The files that it was added from stay. "
        "Studies built from it keep running, but their episodes can no longer be replaced."
    )


def remove_dataset(workspace: Workspace, name: str) -> None:
    remove_folder(_folder(workspace, name))


def _folder(workspace: Workspace, name: str) -> Path:
    check_exists(workspace, name)
    if name == "sample":
        raise UserError("The sample comes with cfvqa, and cannot be removed.")
    return workspace.datasets / name
