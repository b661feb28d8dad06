import pytest
from fakes import block_image

from cfvqa_core.base.region import Box, Region
from cfvqa_core.datasets.images import encode
from cfvqa_core.models.cache import Cache, forget_pictures
from cfvqa_core.models.inpainting.catalogue import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import IN_THIS_PROCESS

ENTRY = b'["red", 0.9, null]'
DAMAGE = {
    "emptied": lambda entry: b"",
    "cut short": lambda entry: entry[: len(entry) // 2],
    "one byte lost": lambda entry: entry[:-1],
    "zeroed": lambda entry: bytes(len(entry)),
    "header changed": lambda entry: entry[:12] + b"{{{" + entry[15:],
    "added to": lambda entry: entry + b"\n",
    "replaced by text": lambda entry: b"not an entry",
}


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


def only_entry(cache):
    (path,) = cache.folder.glob("*/*")
    return path


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_missing(cache, damage):
    cache.put(("key",), ENTRY)
    path = only_entry(cache)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert cache.get(("key",)) is None


def test_an_entry_with_one_letter_changed_is_missing(cache):
    cache.put(("key",), ENTRY)
    path = only_entry(cache)
    path.write_bytes(path.read_bytes().replace(b"red", b"bed"))
    assert cache.get(("key",)) is None


def test_a_whole_entry_in_anothers_place_is_missing(cache):
    cache.put(("one",), b"first")
    first = only_entry(cache)
    cache.put(("two",), b"second")
    (second,) = set(cache.folder.glob("*/*")) - {first}
    second.write_bytes(first.read_bytes())
    assert (cache.get(("one",)), cache.get(("two",))) == (b"first", None)


def test_a_folder_in_an_entrys_place_is_replaced(cache):
    cache.put(("key",), b"old")
    path = only_entry(cache)
    path.unlink()
    (path / "inner").mkdir(parents=True)
    assert cache.get(("key",)) is None
    cache.put(("key",), b"new")
    assert cache.get(("key",)) == b"new"


def test_forgetting_a_picture_erases_all_about_it_and_its_edits_and_no_more(workspace):
    def files():
        return {path for path in workspace.cache.rglob("*") if path.is_file()}

    def use(image):
        inpainter = CachedInpainter.named(workspace, IN_THIS_PROCESS, "telea")
        edited = inpainter.fill(image, Region.of_box(Box(5, 5, 30, 30), (120, 90)))
        for revision in ("", "1"):
            spec = describe_model(lambda *_: "red", revision)
            model = CachedModel(workspace, IN_THIS_PROCESS, spec, work="report")
            model.look(image, "Which?", ["occlusion"])
            model.answer(edited, "Which?")

    kept, removed = (encode(block_image(number)[0]) for number in (0, 1))
    use(kept)
    before = files()
    use(removed)
    assert files() > before
    forget_pictures(workspace, [removed])
    assert files() == before
