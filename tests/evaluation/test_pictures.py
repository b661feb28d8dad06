from dataclasses import replace

import pytest
from PIL import Image, ImageFilter
from planted import made_up_questions, replies_to

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import SAMPLE
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import as_shown, load_image
from cfvqa_core.evaluation import pictures
from cfvqa_core.evaluation.answering import as_questions
from cfvqa_core.evaluation.findings import find
from cfvqa_core.evaluation.pictures import SCENES, Looker, measure, object_named
from cfvqa_core.evaluation.records import Request, Seen
from cfvqa_core.evaluation.running import make_report
from cfvqa_core.evaluation.slices import picture_rules, question_slices
from cfvqa_core.models.cache import forget_pictures, picture_cache
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.siglip import CachedSiglip
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.participation.catalogue import english_strings
from cfvqa_core.views.model_report.names import slice_name
from cfvqa_core.views.model_report.sections import as_text

PICTURE = load_image(SAMPLE / "images" / "table-000.jpg", pictures.MEASURED_SIDE)


@pytest.mark.parametrize(
    ("picture", "kinds"),
    [
        (PICTURE, set()),
        (PICTURE.point(lambda level: level / 4), {"dark"}),
        (PICTURE.filter(ImageFilter.GaussianBlur(2)), {"blurred"}),
        (
            Image.effect_noise((40, 30), 99).resize((320, 240), Image.Resampling.NEAREST),
            {"cluttered"},
        ),
        (Image.new("RGB", (64, 64), "white"), set()),
    ],
)
def test_each_measure_tells_of_its_own_fault_alone(picture, kinds):
    assert {rule.kind for rule in picture_rules(measure(picture))} == kinds


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("How many buses are there?", "bus"),
        ("Is the person eating a hot dog?", "hot dog"),
        ("What color is the sofa?", "couch"),
        ("Is the cat on the bed?", ""),
        ("Is the scatter plot orange?", ""),
    ],
)
def test_the_object_is_the_one_class_that_a_question_names(question, named):
    assert object_named(question) == named


@pytest.mark.parametrize(
    ("faulty", "name"),
    [
        (Seen(0.23), "Dark photos (brightness 24% or less)"),
        (Seen(scenes=("snow",)), "Photos in snow"),
        (Seen(object="forklift"), "Questions about this object: forklift"),
        (Seen(size=0.005), "When the object asked about is small (1% of the photo or less)"),
    ],
)
def test_a_fault_in_the_pictures_is_named_in_plain_words(faulty, name):
    questions = [
        replace(question, seen=faulty if row // 4 % 7 == 0 else Seen(0.5, size=0.2))
        for row, question in enumerate(made_up_questions())
    ]
    replies = replies_to(questions, lambda question: 0.4 if question.seen == faulty else 0.85)
    (weakness,) = find(questions, replies, question_slices(questions)).weaknesses
    assert slice_name(weakness.slice) == name


def test_every_scene_has_words():
    assert {f"scenes.{scene}" for scene in SCENES} == {
        key for key in english_strings() if key.startswith("scenes.")
    }


def test_real_models_name_scenes_and_size_objects_and_a_picture_can_be_forgotten(
    workspace, workers, monkeypatch
):
    monkeypatch.setattr(pictures, "LEAST_PHOTOS", 1)
    dataset = open_dataset(workspace, "sample")
    item = next(
        item
        for item in dataset.items
        if item.question.startswith("How many bananas") and item.answer == "2"
    )
    looker = Looker(
        dataset, CachedSiglip(workspace, workers), CachedSegmenter.of(workspace, workers)
    )
    (question,), _ = looker.look(as_questions([item], dataset))
    assert "food" in question.seen.scenes and "outdoors" not in question.seen.scenes
    assert question.seen.object == "banana" and 0.005 < question.seen.size < 0.2
    forget_pictures(workspace, [as_shown(dataset.image_path(item))])
    assert not any(path.is_file() for path in picture_cache(workspace).folder.rglob("*"))


@pytest.fixture
def without_siglip(monkeypatch):
    def refuse(*_):
        raise UserError("It cannot be downloaded.")

    monkeypatch.setattr(CachedSiglip, "descriptions", refuse)


def report_text(workspace, workers, dataset):
    request = Request(dataset, ("planted:never_looks",), questions=12)
    report = make_report(workspace, workers, request, [describe_model(lambda image, question: "")])
    assert report.finished and report.questions[0].seen.brightness
    return as_text(report)


def test_a_report_finishes_and_says_so_without_siglip(
    workspace, workers, without_siglip, monkeypatch
):
    monkeypatch.setattr(pictures, "LEAST_PHOTOS", 1)
    monkeypatch.setattr(pictures, "MOST_FOR_SIZES", 0)
    assert "SigLIP could not run. It cannot be downloaded." in report_text(
        workspace, workers, "sample"
    )


def test_few_photos_load_no_model(workspace, workers, without_siglip):
    text = report_text(workspace, workers, "sample")
    assert "Scenes were not named" in text and "could not run" not in text


def test_small_pictures_load_no_model(blocks, workers, without_siglip, monkeypatch):
    monkeypatch.setattr(pictures, "LEAST_PHOTOS", 1)
    text = report_text(blocks, workers, "blocks")
    assert "224 pixels or more, and there are 0" in text and "could not run" not in text
