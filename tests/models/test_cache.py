import io

import numpy as np
import pytest
from fakes import block_image

from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.images import encode
from cfvqa_core.models.cache import Cache
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.contract import Answer, ModelInfo
from cfvqa_core.models.vqa.requests import AnswerRequest, AttentionRequest, ProbabilityRequest

DAMAGE = {
    "emptied": lambda entry: b"",
    "cut short": lambda entry: entry[: len(entry) // 2],
    "one byte lost": lambda entry: entry[:-1],
    "zeroed": lambda entry: bytes(len(entry)),
    "header changed": lambda entry: entry[:12] + b"{{{" + entry[15:],
    "added to": lambda entry: entry + b"\n",
    "replaced by text": lambda entry: b"not an entry",
}


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


RELEASED = [
    (AnswerRequest, npy(np.array(["red", "0.900"]))),
    (ProbabilityRequest, npy(np.array("0.250"))),
    (AttentionRequest, npy(np.full((96, 96), 0.5, np.float16))),
]


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


def only_entry(cache):
    (path,) = cache.folder.glob("*/*")
    return path


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_missing(cache, damage):
    cache.put(("key",), RELEASED[0][1])
    path = only_entry(cache)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert cache.get(("key",), AnswerRequest.is_whole) is None


def test_an_entry_with_one_letter_changed_is_missing(cache):
    cache.put(("key",), RELEASED[0][1])
    path = only_entry(cache)
    path.write_bytes(path.read_bytes().replace(b"r\0\0\0", b"b\0\0\0"))
    assert cache.get(("key",), AnswerRequest.is_whole) is None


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


@pytest.mark.parametrize(("request_type", "entry"), RELEASED, ids=["answer", "chance", "heatmap"])
def test_an_entry_with_no_checksum_counts_only_while_it_is_whole(request_type, entry):
    assert request_type.is_whole(entry)
    assert not [name for name, damage in DAMAGE.items() if request_type.is_whole(damage(entry))]
    assert [kind for kind, other in RELEASED if request_type.is_whole(other)] == [request_type]


class Asked(Exception):
    pass


class NoWorkers:
    def run(self, *_, **__):
        raise Asked


def ask_with_released_entry(workspace, kind, **fields):
    image = encode(block_image(0)[0])
    name = digest(1, "org/model", "abc", None, digest(image), "answer", "Which?", "")
    path = workspace.cache / "outputs" / name[:2] / name
    path.parent.mkdir(parents=True)
    path.write_bytes(RELEASED[0][1])
    info = ModelInfo("org/model", kind, "abc", ("occlusion",), **fields)
    return CachedModel(workspace, NoWorkers(), info).answer(image, "Which?")


def test_blips_answers_from_the_first_release_are_still_used(workspace):
    assert ask_with_released_entry(workspace, "blip") == Answer("red", 0.9)


@pytest.mark.parametrize("kind", ["vilt", "chat", "endpoint", "function"])
def test_other_kinds_answers_from_the_first_release_are_not(workspace, kind):
    with pytest.raises(Asked):
        ask_with_released_entry(workspace, kind)


def test_an_exact_answer_is_not_given_for_a_fast_one(workspace):
    with pytest.raises(Asked):
        ask_with_released_entry(workspace, "blip", fast_dtype="bfloat16")
