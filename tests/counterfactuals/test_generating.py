import json

from harness import cfvqa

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
    assert [result["answer"], result["edits"]["min"]["answer"]] == ["yes", "yes"]
    assert (
        result["edits"]["max"]["confidence_in_original"]
        < result["edits"]["min"]["confidence_in_original"]
    )
    assert json.loads((tmp_path / "result.json").read_text())["inpainter"]["name"] == "builtin"
    assert decode((tmp_path / "max.jpg").read_bytes()).size == (480, 360)
