import json
from functools import partial

import pytest
from fakes import block_image, block_model
from harness import cfvqa
from PIL import Image

from cfvqa_core import UserError
from cfvqa_core.api.counterfactuals import generate
from cfvqa_core.base.workspace import SAMPLE
from cfvqa_core.datasets.images import decode


def test_generate_with_blip_and_the_gan_removes_the_cup(workspace, tmp_path):
    arguments = (
        SAMPLE / "images" / "table-000.jpg",
        "Is there a cup on the table?",
        "--inpainter",
        "builtin",
    )
    result = cfvqa(
        workspace,
        "generate",
        *arguments,
        "--out",
        tmp_path,
        "--attention",
        SAMPLE / "attention" / "table-000-cup.png",
    )
    assert result["edits"]["max"]["object"] == "cup"
    assert [result["answer"], result["edits"]["min"]["answer"]] == ["yes", "yes"]
    assert (
        result["edits"]["max"]["confidence_in_original"]
        < result["edits"]["min"]["confidence_in_original"]
    )
    assert json.loads((tmp_path / "result.json").read_text())["inpainter"]["name"] == "builtin"
    assert decode((tmp_path / "max.jpg").read_bytes()).size == (480, 360)


@pytest.fixture
def generated(workspace, workers, tmp_path):
    block_image(0)[0].save(tmp_path / "block.png")
    given = workspace, workers, tmp_path / "block.png", "Which colour?", tmp_path / "out"
    return partial(generate, *given, model=block_model, inpainter="telea")


def test_generate_starts_from_objects_and_says_what_caused_a_change(generated):
    result = generated(attention="random")
    most = result["edits"]["max"]
    assert (result["regions"], most["answer"], most["passes"]) == ("objects", "white", True)
    assert most["cause"] == "object" and "mattered" in most["remarks"][0]


def test_generate_asks_the_judge_that_is_named(generated):
    def wordy(image, question):
        return f"A {'toy' if block_model(image, question)[0] == 'red' else 'wall'}."

    found = [
        generated(model=wordy, judge=judge, attention="random")["edits"]["max"]["changed"]
        for judge in (lambda image, text: "yes", lambda image, text: "no")
    ]
    assert found == [False, True]


def test_generate_recolours_an_object_and_credits_the_segmenter(generated):
    result = generated(edit="recolour")
    most = result["edits"]["max"]
    assert (result["answer"], most["answer"], most["changed"]) == ("red", "blue", True)
    assert most["area"] < 0.05 and "sam2.1" in result["segmenter"]["outliner"]


def test_generate_refuses_a_blank_map_and_writes_nothing(generated, tmp_path):
    Image.new("L", (40, 40)).save(tmp_path / "blank.png")
    with pytest.raises(UserError, match=r"blank\.png: This map has no signal"):
        generated(attention=str(tmp_path / "blank.png"))
    assert not (tmp_path / "out").exists()
