"""Fetch VQA v2's validation questions, VQA-HAT, and only the photos that a study needs."""

import shutil
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import urllib3

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import lock, new_folder
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.progress import Progress
from cfvqa_core.datasets.items import Skipped
from cfvqa_core.datasets.readers.folders import files_in, unpack
from cfvqa_core.datasets.readers.vqa_v2 import Annotated, question_files, read_annotations
from cfvqa_core.datasets.storing import Entry
from cfvqa_core.datasets.text.answers import agreed, commonest, normalise
from cfvqa_core.datasets.text.questions import normalise_question

OFFICIAL = "https://s3.amazonaws.com"
ARCHIVES = (
    "cvmlp/vqa/mscoco/vqa/v2_Questions_Val_mscoco.zip",
    "cvmlp/vqa/mscoco/vqa/v2_Annotations_Val_mscoco.zip",
    "cvmlp/vqa/mscoco/vqa/Questions_Val_mscoco.zip",
    "vqa-hat/vqahat_val.zip",
)
PHOTO = "images.cocodataset.org/val2014/COCO_val2014_{:012}.jpg"
TERMS = (
    "Questions and answers: the VQA team and its annotators (visualqa.org), CC BY 4.0. "
    "Attention maps: VQA-HAT (Das et al. 2016). Photos: COCO; each belongs to its Flickr owner, "
    "and many allow no commercial use or no changes. Check that these terms fit your use."
)
PHOTOS_PER_QUESTION = 8
PAUSES = (0.5, 1, 2, 4)  # seconds before each new try


class _Absent(UserError):
    """The server answered that it has no such file."""


def fetch_vqa_v2(
    cache: Path, images: int, mirror: str | None, progress: Progress
) -> list[Entry | Skipped]:
    """What a stopped run fetched is kept in `cache`, and not fetched again."""
    base = (mirror or OFFICIAL).rstrip("/")
    if not base.startswith(("http://", "https://")):
        raise UserError(f"The mirror {base!r} is not a web address. Start it with https://.")
    folder = cache / "vqa-v2"
    with lock(cache / "vqa-v2.lock"):  # two downloads would write the same partial files
        _fetch_archives(base, folder, progress)
        progress("Choosing photos", 0, 0)
        files = files_in(folder)
        annotations = read_annotations(question_files(files), files)
        questions = [each for each in annotations if isinstance(each, Annotated)]
        paths = {
            number: folder / "val2014" / Path(PHOTO.format(number)).name
            for number in choose_photos(questions, images)
        }
        absent = _fetch_photos(base, paths, progress)
    entries = [
        Entry(each.where, path, each.question, each.answers, each.maps)
        for each in questions
        if (path := paths.get(each.image_id)) and path.exists()
    ]
    return [*absent, *entries]


def _fetch_archives(base: str, folder: Path, progress: Progress) -> None:
    for done, address in enumerate(ARCHIVES):
        progress("Fetching questions, answers and maps", done, len(ARCHIVES))
        archive = folder / Path(address).name
        if not archive.with_suffix("").exists():
            _fetch(f"{base}/{address}", archive)
            try:
                with new_folder(archive.with_suffix("")) as unpacked:
                    unpack(archive, unpacked)
            finally:
                archive.unlink()


def _fetch_photos(base: str, paths: dict[int, Path], progress: Progress) -> list[Skipped]:
    """Gives those that the server does not have."""

    def fetch_photo(number: int) -> Skipped | None:
        try:
            _fetch(f"{base}/{PHOTO.format(number)}", paths[number])
        except _Absent as error:
            return Skipped(paths[number].name, str(error))
        return None

    absent, pool = [], ThreadPoolExecutor(8)
    try:
        for done, skipped in enumerate(pool.map(fetch_photo, paths), 1):
            progress("Fetching photos", done, len(paths))
            if skipped:
                absent.append(skipped)
    finally:
        pool.shutdown(cancel_futures=True)
    return absent


def forget_download(cache: Path, images: Iterable[str]) -> None:
    """Erase what was downloaded, if any of these images came from it."""
    if any((cache / "vqa-v2" / "val2014" / Path(name).name).exists() for name in images):
        with lock(cache / "vqa-v2.lock"):
            shutil.rmtree(cache / "vqa-v2")


def choose_photos(questions: list[Annotated], limit: int) -> list[int]:
    """Photos in sets that share a question: one with a map, others answering otherwise, and tests."""
    families = defaultdict(list)
    for each in questions:
        families[normalise_question(each.question)].append(each)

    def top(each: Annotated) -> str:
        return normalise(commonest(each.answers))

    sets = []
    for text, family in families.items():
        if len({each.image_id for each in family}) < 4:
            continue
        family.sort(key=lambda each: (not each.maps, digest(each.image_id)))
        original, *rest = family
        unlike = [each for each in rest if top(each) != top(original)][:2]
        tests = [each for each in rest[:40] if each not in unlike and agreed(each.answers)]
        if len(unlike) == 2 and tests:
            members = [original, *unlike, *tests][:PHOTOS_PER_QUESTION]
            sets.append((not original.maps, digest(text), [each.image_id for each in members]))
    wanted = [number for *_, numbers in sorted(sets) for number in numbers]
    return list(dict.fromkeys(wanted + [each.image_id for each in questions]))[:limit]


def _fetch(url: str, path: Path) -> None:
    """Download with retries, carrying on from the bytes that are already here."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    for pause in (0, *PAUSES):
        time.sleep(pause)
        have = partial.stat().st_size if partial.exists() else 0
        try:
            with urllib3.request(
                "GET",
                url,
                headers={"Range": f"bytes={have}-"} if have else None,
                preload_content=False,
                timeout=urllib3.Timeout(connect=5, read=30),
                retries=urllib3.Retry(connect=0, read=0, other=0, redirect=5),
            ) as response:
                if response.status in (403, 404):
                    raise _Absent(f"The server has no {url}. Try another mirror (--mirror).")
                if response.status in (200, 206):
                    with partial.open("ab" if response.status == 206 else "wb") as file:
                        shutil.copyfileobj(response, file, 16_384)
                    partial.replace(path)
                    return
                if response.status == 416:
                    partial.unlink()
                cause = f"the server answered {response.status}"
        except urllib3.exceptions.HTTPError:
            cause = "the connection failed"
    raise UserError(
        f"Could not fetch {url}: {cause}. Check that this machine is online, then try again; "
        "the download carries on where it stopped. Offline, use the data set called sample."
    )
