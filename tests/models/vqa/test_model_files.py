import json

import pytest
from fakes import block_image

from cfvqa_core import UserError, load_vqa
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.spec import ModelFile

ENDPOINT = "http://127.0.0.1:9/v1#name"


@pytest.fixture
def file(tmp_path):
    def write(text, model=ENDPOINT, name="ours.toml"):
        (tmp_path / name).write_text(f'model = "{model}"\n{text}')
        return str(tmp_path / name)

    return write


def key(**stated):
    return describe_model(ModelFile(model=ENDPOINT, **stated)).key


def test_what_can_change_an_answer_keys_the_cache_and_nothing_else_does():
    changes = [{"prompt": "{question}"}, {"system": "A"}, {"revision": "2"}, {"max_pixels": 9999}]
    changes += [{"request": {"seed": 1}}, {"request": {"seed": 2}}, {}]
    assert len({key(**each) for each in changes}) == len(changes)
    assert key(label="Ours", concurrency=16, proxy="http://127.0.0.1:9") == key()


def test_a_files_settings_are_recorded_whole(file):
    record = describe_model(file('label = "Ours"\nrevision = 17\n[request]\nseed = 1')).record()
    assert (record["name"], record["revision"]) == (ENDPOINT, "17")
    assert json.loads(json.dumps(record))["settings"] == {"label": "Ours", "request": {"seed": 1}}


def test_a_function_gets_the_prompt_and_the_smaller_picture(file, tmp_path, monkeypatch):
    (tmp_path / "echo.py").write_text("def model(image, text): return f'{image.size} {text}'")
    monkeypatch.syspath_prepend(tmp_path)
    model = load_vqa(file('prompt = "Say: {question}"\nmax_pixels = 4800', "echo:model"))
    assert model.answer(block_image(0)[0], "Which?").answer == "(80, 60) Say: Which?"


@pytest.mark.parametrize(
    ("text", "model", "said"),
    [
        ('promt = "{question}"', ENDPOINT, "no setting 'promt'.*prompt"),
        ('prompt = "Be brief."', ENDPOINT, "where the question goes"),
        ("concurrency = 0", ENDPOINT, "concurrency: input should be greater"),
        ("max_pixels = 1024", ENDPOINT, "width times height"),
        ('device = "gpu"', ENDPOINT, "cuda"),
        ('key_variable = "sk-s3cret"', ENDPOINT, "not the key"),
        ('proxy = "http://me:s3cret@127.0.0.1:9"', ENDPOINT, "no password"),
        ("[request]\nstream = true", ENDPOINT, "writes stream itself"),
        ("label = ", ENDPOINT, "cannot be read"),
        ("", "other.toml", "not another model file"),
        ('system = "Be kind."', "fakes:block_model", "no chat model"),
        ('revision = "2"', "fakes:block_model@1", "Give only one"),
    ],
)
def test_a_bad_file_says_how_to_fix_it_and_repeats_no_secret(file, text, model, said):
    with pytest.raises(UserError, match=said) as caught:
        describe_model(file(text, model))
    assert "s3cret" not in str(caught.value)
