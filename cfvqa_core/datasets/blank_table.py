"""A table to fill in, for someone who has only images."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.columns import REQUIRED
from cfvqa_core.datasets.readers.folders import files_in, is_image


def start_table(path: str, names: Sequence[str]) -> bytes:
    """A CSV with a row for each image among the uploaded `names`, or else in the folder `path`."""
    if path and not names:
        if not (folder := Path(path).expanduser()).is_dir():
            raise UserError(f"There is no folder at {folder}. Name the one that holds the images.")
        names = [file.relative_to(folder).as_posix() for file in files_in(folder)]
    images = [name for name in names if is_image(Path(name))]
    if not images:
        raise UserError("There are no images to list. Upload them unzipped, or name their folder.")
    text = io.StringIO()
    # A spreadsheet would take a name that starts with a sign for a formula or a number.
    rows = [(image if image[0].isalnum() else f"./{image}", "", "") for image in images]
    csv.writer(text).writerows([REQUIRED, *rows])
    return text.getvalue().encode("utf-8-sig", errors="replace")
