from collections import Counter

import numpy as np
import pytest
from blocks import BASE, CHANGE, GROUPS, with_blocks
from fakes import QUESTIONS, block_image
from protocol import check_protocol

from cfvqa_core import UserError
from cfvqa_core.api.builds import run_build
from cfvqa_core.api.data import add_dataset
from cfvqa_core.authoring.audit import audit
from cfvqa_core.authoring.build import build_episodes
from cfvqa_core.authoring.tasks.task import BUILDING
from cfvqa_core.base.workspace import SAMPLE
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import decode
from cfvqa_core.judging.judge import RULES
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model, load_vqa
from cfvqa_core.study.frozen import read_study, study_names
from cfvqa_core.study.settings import parse_settings


@pytest.fixture(scope="module")
def built(tmp_path_factory, workers):
    """One study with every kind of example, and the true answer of each image."""
    workspace = with_blocks(tmp_path_factory.mktemp("built"))
    settings = parse_settings(BASE | {"groups": [*GROUPS, "CF-HAT", "CF-Occl", "EX-Heatmap"]})
    truth = {item.image: item.answer for item in open_dataset(workspace, "blocks").items}
    return run_build(workspace, settings, workers).study, truth


def test_a_correctness_study_follows_the_protocol(built):
    check_protocol(built[0])


def test_alternatives_have_another_true_answer(built):
    study, truth = built
    for episode in study.by_id.values():
        others = [truth[panel.source] for panel in episode.examples["CF-AltImg"]]
        assert len(others) == 2 and truth[episode.original.source] not in others


def test_random_examples_have_other_questions(built):
    for episode in built[0].by_id.values():
        questions = [panel.question for panel in episode.examples["CG-RandIQ"]]
        assert len(questions) == 2 and episode.test.question not in questions


def test_only_the_box_that_a_map_marks_changes_the_answer(built):
    study, _ = built
    for episode in study.by_id.values():
        answers = [panel.answer for panel in episode.examples["CF-HAT"]]
        assert answers == [episode.original.answer, "white"]
    assert audit(study).example_changes["CF-HAT"] == (0, 10)


def test_each_answer_is_the_models_on_the_very_file_that_is_shown(built):
    study, model = built[0], load_vqa(BASE["model"])
    for episode in study.by_id.values():
        for panel in set(episode.panels) - set(episode.examples["EX-Heatmap"]):
            image = decode(study.image_path(panel.image).read_bytes())
            assert model.answer(image, "").answer == panel.answer


def test_the_heatmap_is_brightest_on_what_the_model_needs(built):
    study, _ = built
    for episode in study.by_id.values():
        (shown,) = episode.examples["EX-Heatmap"]
        left, top, right, bottom = block_image(int(shown.source.removesuffix(".png")))[2]
        heat = np.asarray(decode(study.image_path(shown.image).read_bytes()).convert("L"))
        assert heat[top:bottom, left:right].mean() > heat.mean() + 20
        assert (shown.source, shown.answer) == (episode.original.source, episode.original.answer)


def test_questions_repeat_evenly(built):
    asked = Counter(each.test.question for each in built[0].by_id.values())
    assert asked == dict.fromkeys(QUESTIONS, 4)


@pytest.mark.parametrize("task", [{"pool": 4}, CHANGE | {"pool": 4}])
def test_tests_come_only_from_the_chosen_questions(build, blocks, task):
    chosen = [
        item.id for item in open_dataset(blocks, "blocks").items if item.question == QUESTIONS[1]
    ]
    study = build(**task, tests_from=chosen)
    assert {each.test.question for each in study.by_id.values()} == {QUESTIONS[1]}


@pytest.mark.parametrize("task", [{}, CHANGE | {"pool": 6}])
def test_episodes_are_previewed_from_early_on_without_changing_the_draw(blocks, workers, task):
    settings, events = parse_settings(BASE | task), []

    def on_episode(episode, images):
        assert set(images) == episode.images
        events.append(episode)

    def progress(doing, done, total):
        events.append(doing)

    model = CachedModel(blocks, workers, describe_model(settings.model))
    made = build_episodes(model, RULES, settings, progress, on_episode).episodes
    assert made == build_episodes(model, RULES, settings).episodes
    assert all(episode in events for episode in made.pool)
    first = next(place for place, event in enumerate(events) if not isinstance(event, str))
    assert events[:first].count(BUILDING) < 0.15 * events.count(BUILDING)


def test_the_seed_alone_sets_the_draw(build):
    def draw(study):
        return [(each.original, each.test) for each in study.by_id.values()]

    first = build()
    assert build().episodes == first.episodes
    assert draw(build(groups=["CG-NoExp"])) == draw(first) != draw(build(seed=1))


def test_an_answer_change_study_says_when_a_box_falls_short(build):
    study = build(**CHANGE, pool=6)
    check_protocol(study)
    assert study.manifest.attention == "human"
    assert sum(each.outcome for each in study.episodes.pool) == 3
    warnings = " ".join(audit(study).warnings)
    assert "6 episodes are too few to balance by box" in warnings
    assert "too few cases to balance the min box" in warnings
    assert build(**CHANGE, pool=15, screening=1).manifest.attention == "occlusion"


@pytest.mark.parametrize("seed", range(3))
def test_each_tested_box_is_balanced(build, seed):
    study = build(**CHANGE, pool=12, attention="random", screening=20, seed=seed)
    assert all(abs(box.true - box.false) <= 1 for box in audit(study).boxes)
    assert "balance by box" not in " ".join(audit(study).warnings)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"pool": 60}, "at least 65 images, and blocks has 48"),
        ({"pool": 40}, r"21 that it gets wrong, but blocks gave 21 and 16 from"),
        (
            {"pool": 40, "groups": ["EX-Lesson", "CG-NoExp"]},
            "Lower pool to 14, which leaves images for the lesson",
        ),
        ({"tests_from": ["nothing"]}, "tests_from has 'nothing', which is no question"),
        ({"groups": ["CF-Grad"]}, "Use CF-Occl instead"),
        (
            CHANGE | {"attention": "human", "pool": 20},
            "at least 22 of blocks's images, and 16 have one",
        ),
        ({"inpainter": "lama"}, "no inpainter 'lama'"),
        ({"dataset": "block"}, "Choose from blocks, sample"),
    ],
)
def test_what_cannot_be_built_is_said_with_numbers(build, blocks, given, message):
    with pytest.raises(UserError, match=message):
        build(**given)
    assert not study_names(blocks)


def test_too_few_repeated_questions_are_counted(build, blocks):
    rows = [
        f"{n}.png,{QUESTIONS[0] if n < 6 else f'Is it number {n}?'},{block_image(n)[1]}"
        for n in range(20)
    ]
    table = blocks.root / "in" / "few.csv"
    table.write_text("\n".join(["image,question,answer", *rows]))
    add_dataset(blocks, "few", table)
    with pytest.raises(UserError, match=r"need 12 tests, and few can give 3\. .* Add images"):
        build(dataset="few")


@pytest.mark.parametrize("name", ["demo-correctness", "demo-answer-change", "demo-teaching"])
def test_the_shipped_studies_follow_the_protocol(name):
    study = read_study(SAMPLE / "studies" / name)
    check_protocol(study)
    assert "blip" in study.manifest.model["name"] and study.manifest.inpainter["name"] == "builtin"
    assert all(abs(box.true - box.false) <= 1 for box in audit(study).boxes)
    assert not any("human" in label for label in study.labels.values())
