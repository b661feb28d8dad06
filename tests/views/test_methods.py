from dataclasses import asdict, replace

import pytest
from fakes import fake_study

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.models.segmenting.segments import SegmenterInfo
from cfvqa_core.study.lesson import Card, Lesson, Rule
from cfvqa_core.views.methods import methods


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return fake_study(Workspace(tmp_path_factory.mktemp("methods")), task="answer-change", pool=2)


def test_the_methods_name_what_was_used_and_nothing_else(study):
    manifest = study.manifest
    used = replace(
        manifest,
        settings=manifest.settings.model_copy(update={"regions": "objects"}),
        model=manifest.model | {"precision": "fast"},
        segmenter=asdict(SegmenterInfo()),
        lesson=Lesson((Card(Rule("rare-answer"), False, ()),), True),
    )
    plain, full = methods(study), methods(replace(study, manifest=used))
    for words in (
        "fast precision",
        "sam2.1",
        "detr",
        "regions were objects",
        "lesson had 1 card",
    ):
        assert words in full and words not in plain
