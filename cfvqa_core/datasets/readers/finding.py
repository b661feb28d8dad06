"""The image that a cell stands for: a file that it names, never a namesake, or one that it holds."""

import base64
import binascii
import io
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote, urlsplit

import numpy as np
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.images import SUFFIXES, suffix_of
from cfvqa_core.datasets.readers.folders import Folders, is_image

Parts = tuple[str, ...]
SPLIT = re.compile(r"(?<![a-z])(train|val|dev|test)(?:ing|id|idation)?(?![a-z])")
_SPLIT_FOLDER = re.compile(rf"(images?[-_ ])?{SPLIT.pattern}([-_ ]?(images?|imgs?|set|\d+))?")
_COCO_NAME = re.compile(r"(?:coco_[a-z-]+\d{4}_)?(\d{12})(?:\.\w+)?", re.IGNORECASE)
_COCO_FOLDER = re.compile(r"(train|val|test)201[457]")
_BASE64 = re.compile(r"(data:[\w/+.-]*;base64,)?([A-Za-z0-9+/_\s-]{60,}+)=*\s*")
_LONGEST_PATH = 260
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


def coco_id(name: str) -> int | None:
    """The number in a COCO photo's name, of 2014 or of 2017."""
    match = _COCO_NAME.fullmatch(name)
    return int(match[1]) if match else None


def _is_coco(name: str, folders: Iterable[str]) -> bool:
    """Twelve digits alone may be anybody's numbering."""
    return name.casefold().startswith("coco_") or any(map(_COCO_FOLDER.fullmatch, folders))


def split_of(names: Iterable[str]) -> str | None:
    """Which of train, val, dev and test the last of these names to speak of one says."""
    found = SPLIT.findall(" ".join(names).casefold())
    return found[-1] if found else None


def _split_of_folder(folder: Path) -> str | None:
    """For a folder that the user may have called anything: "pilot test" holds no split."""
    is_named_for_it = _SPLIT_FOLDER.fullmatch(folder.name.casefold())
    return split_of([folder.name]) if is_named_for_it else None


def _parts(path: str | Path) -> Parts:
    return PureWindowsPath(unicodedata.normalize("NFC", str(path)).casefold()).parts


class Finder:
    """For one table. Only `folders` are looked in."""

    def __init__(self, table: Path, folders: Folders) -> None:
        self._beside, self._folders = table.parent, folders
        self._folder_split = _split_of_folder(table.parent)
        self._table_split = split_of([table.stem]) or self._folder_split
        self._found: dict[str, Path | str] = {}
        self._guessed: dict[str, Path] = {}

    def find(self, written: str) -> Path:
        if written not in self._found:
            self._found[written] = self._exact(written) or self._search(written)
        found = self._found[written]
        if isinstance(found, str):
            raise UserError(found)
        return found

    def contested(self) -> set[str]:
        """Paths that were taken for one file though their folders differ: a/1.jpg and b/1.jpg."""
        folders: dict[Path | str, set[str]] = defaultdict(set)
        for written, path in self._found.items():
            folders[path].update(_parts(written)[-2:-1])
        return {written for written, path in self._guessed.items() if len(folders[path]) > 1}

    def _exact(self, written: str) -> Path | None:
        wanted = PureWindowsPath(written)
        if wanted.anchor or ".." in wanted.parts:
            return None
        path = self._beside.joinpath(*wanted.parts)
        return path if os.path.isfile(path) else None

    def _search(self, written: str) -> Path | str:
        """The file, or why there is none."""
        is_address = re.match(r"https?://", written)
        *folders, name = _parts(unquote(urlsplit(written).path) if is_address else written) or [""]
        if is_address:
            folders = [folder for folder in folders if split_of([folder])]
        folders = [folder for folder in folders if folder != ".."]
        depths = {
            path: depth
            for path in self._by_name.get(name, ())
            if (depth := self._shared_folders(path, folders)) is not None
        }
        deepest = max(depths.values(), default=0)
        found = [path for path, depth in depths.items() if depth == deepest]
        found = found or self._coco_photo(name, folders)
        if len(found) > 1:
            return f"Several files could be {written[:200]}. Write its folder too."
        if not found:
            fix = "Download it into" if is_address else "Put it in"
            return f"{written[:200]} was not found. {fix} the table's folder, or below it."
        if folders and _parts(found[0].parent.name) != (folders[-1],):
            self._guessed[written] = found[0]
        return found[0]

    def _shared_folders(self, path: Path, written: list[str]) -> int | None:
        """How many folders the two paths end in alike, or None if they are different files.

        One path must end with the other: cats/1.jpg is not dogs/1.jpg, but may be C:/x/cats/1.jpg.
        """
        top, is_beside = self._folders.files[path], path.is_relative_to(self._beside)
        ours = _parts(path.parent.relative_to(self._beside if is_beside else top))
        pairs = list(zip(reversed(ours), reversed(written), strict=False))
        if any(our != their for our, their in pairs):
            return None
        if self._is_of_another_split(path, written):
            return None
        is_next_door = not is_beside and self._beside.is_relative_to(top)
        if is_next_door and not pairs and self._has_images_beside:
            return None
        return len(pairs)

    def _is_of_another_split(self, path: Path, written: list[str]) -> bool:
        found = self._split_of_file(path)
        if wanted := split_of(written[-2:]):
            return found not in (None, wanted)
        if written or _is_coco(path.name, path.parts) or found in (None, self._table_split):
            return False
        # With no folder of its own split about, val.csv may well be about photos in train/.
        is_outside_its_split = self._folder_split and not path.is_relative_to(self._beside)
        return bool(is_outside_its_split) or self._table_split in self._splits_with_images

    def _split_of_file(self, path: Path) -> str | None:
        top = self._folders.files[path]
        return split_of(path.parent.relative_to(top).parts) or _split_of_folder(top)

    def _coco_photo(self, name: str, written: list[str]) -> list[Path]:
        """A photo keeps its number from COCO 2014 to 2017, though not its name or its split."""
        number = int(name) if name.isdecimal() and len(name) <= 12 else coco_id(name)
        found = self._by_coco_id.get(number, [])
        if _is_coco(name, written):
            return found[:1]
        if written:
            return []
        surely_coco = [path for path in found if _is_coco(path.name, path.parts)]
        return surely_coco[:1] or [path for path in found if self._shared_folders(path, []) == 0]

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        named = defaultdict(list)
        for path in self._folders.files:
            named[_parts(path.name)[-1]].append(path)
            if is_image(path):
                named[_parts(path.stem)[-1]].append(path)
        return named

    @cached_property
    def _by_coco_id(self) -> dict[int | None, list[Path]]:
        numbered: dict[int | None, list[Path]] = defaultdict(list)
        for path in filter(is_image, self._folders.files):
            if (number := coco_id(path.name)) is not None:
                numbered[number].append(path)
        return numbered

    @cached_property
    def _splits_with_images(self) -> set[str]:
        one_a_folder = {path.parent: path for path in self._folders.files if is_image(path)}
        return set(filter(None, map(self._split_of_file, one_a_folder.values())))

    @cached_property
    def _has_images_beside(self) -> bool:
        """Then a bare name means one of those, and not a file in the folder next door."""
        return any(is_image(path) and path.parent == self._beside for path in self._folders.files)


class OwnFiles:
    """A frame comes from the user's own code, so its paths may lead anywhere."""

    def find(self, written: str) -> Path:
        path = Path(os.path.expanduser(written))
        if not os.path.isfile(path):
            raise UserError(f"{written[:200]} was not found. Give its whole path.")
        return path

    def contested(self) -> set[str]:
        return set()


def embedded_bytes(value: object) -> bytes | None:
    """The image file that a cell holds, or None if the cell only names one."""
    match value:
        case bytes() | bytearray() | memoryview():
            return bytes(value)
        case {"bytes": inner}:
            return embedded_bytes(inner)
        case Image.Image():
            return _encoded(value)
        case np.ndarray():
            return _encoded(_from_array(value))
        case str():
            return _from_base64(value)
    return None


def save_embedded(data: bytes, name: str, scratch: Path) -> Path:
    """Under the name that came with it, if that is a plain one, and else under its hash."""
    suffix, content = suffix_of(data), digest(data)
    if not suffix:
        raise UserError("The embedded image is damaged or not an image. Put a JPEG or PNG there.")
    name = PureWindowsPath(name).name
    is_plain = re.fullmatch(r"\w[\w .-]{0,99}", name, re.ASCII)
    if not (is_plain and name.lower().endswith(SUFFIXES)):
        name = content[:16] + suffix
    path = scratch / "embedded" / content / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return path


def _from_base64(text: str) -> bytes | None:
    # Python's own spelling of bytes gets into tables too: b'/9j/…'.
    match = _BASE64.fullmatch(text[2:-1] if text.startswith("b'") else text)
    if not match:
        return None
    try:
        data = base64.urlsafe_b64decode(match[2] + "==")
    except binascii.Error:
        data = b""
    return data if len(text) > _LONGEST_PATH or match[1] or suffix_of(data) else None


def _from_array(pixels: np.ndarray) -> Image.Image:
    try:
        return Image.fromarray(pixels)
    except (TypeError, ValueError):
        raise UserError(
            f"An array of {pixels.dtype} with shape {pixels.shape} is no image. Give a PIL image."
        ) from None


def _encoded(image: Image.Image) -> bytes:
    """Without loss, and with the orientation and colour profile that the image came with."""
    buffer = io.BytesIO()
    kept = {key: image.info[key] for key in ("exif", "icc_profile") if image.info.get(key)}
    try:
        image.save(buffer, "PNG" if image.mode in _PNG_MODES else "TIFF", **kept)
    except (OSError, ValueError) as error:
        raise UserError(f"The image cannot be read ({error}). Open it again.") from error
    return buffer.getvalue()
