"""A plain folder of photos, for training an inpainter."""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.images import load_image
from cfvqa_core.datasets.readers.folders import files_in, is_image


def split_photos(folder: Path, hold_out: int = 0) -> tuple[list[Path], list[Path]]:
    """The photos to train on and those held out, by a hash of their names and so always the same."""
    photos = list(filter(is_image, files_in(folder)))
    if len(photos) <= hold_out:
        raise UserError(f"{folder} has {len(photos)} photos. Name a folder with over {hold_out}.")
    photos.sort(key=lambda path: hashlib.sha256(path.name.encode()).hexdigest())
    return photos[hold_out:], photos[:hold_out]


def read_photos(paths: list[Path], warn: Callable[[str], None]) -> Iterator[Image.Image]:
    for path in paths:
        try:
            yield load_image(path)
        except UserError as error:
            warn(f"Skipped: {error}")
