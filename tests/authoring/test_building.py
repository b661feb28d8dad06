from collections import Counter

import pytest
from blocks import BASE, CHANGE, GROUPS
from fakes import QUESTIONS
from protocol import check_protocol

from cfvqa_core import UserError
from cfvqa_core.authoring.audit import audit
from cfvqa_core.base.workspace import SAMPLE
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import decode
from cfvqa_core.models.vqa.catalogue import load_vqa
from cfvqa_core.study.frozen import read_study, study_names


def test_a_correctness_study_follows_the_protocol(build, blocks):
    study, model = build(groups=[*GROUPS, "CF-HAT", "CF-Occl"]), load_vqa(BASE["model"])
    check_protocol(study)
    truth = {item.image: item.answer for item in open_dataset(blocks, "blocks").items}
    for episode in study.by_id.values():
        assert all(
            truth[panel.source] != truth[episode.original.source]
            for panel in episode.examples["CF-AltImg"]
        )
        assert all(
            panel.question != episode.test.question for panel in episode.examples["CG-RandIQ"]
        )
        assert [panel.answer for panel in episode.examples["CF-HAT"]] == [
            episode.original.answer,
            "white",
        ]
        for panel in episode.panels:
            assert (
                model.answer(decode(study.image_path(panel.image).read_bytes()), "").answer
                == panel.answer
            )
    assert audit(study).example_changes["CF-HAT"] == (0, 10)
    assert Counter(each.test.question for each in study.by_id.values()) == dict.fromkeys(
        QUESTIONS, 4
    )


def test_the_seed_alone_sets_the_draw(build):
    def draw(study):
        return [(each.original, each.test) for each in study.by_id.values()]

    first = build()
    assert build().episodes == first.episodes
    assert draw(build(groups=["CG-NoExp"])) == draw(first) != draw(build(seed=1))


@pytest.mark.parametrize("task", [{}, CHANGE | {"pool": 6}])
def test_dropped_episodes_are_replaced(build, task):
    first = build(**task)
    dropped = first.episodes.pool[0].id
    second = build(**task, dropped=[dropped])
    check_protocol(second)
    assert dropped not in second.by_id
    assert len(set(first.by_id) & set(second.by_id)) >= len(first.by_id) / 2
    with pytest.raises(UserError, match=f"dropped has '{dropped[:-1]}', which is no"):
        build(**task, dropped=[dropped, dropped[:-1]])


def test_an_answer_change_study_says_when_a_box_falls_short(build):
    study = build(**CHANGE, pool=6)
    check_protocol(study)
    assert study.manifest.attention == "human"
    assert sum(each.outcome for each in study.episodes.pool) == 3
    warnings = " ".join(audit(study).warnings)
    assert "6 episodes are too few to balance by box" in warnings
    assert "too few cases to balance the min box" in warnings
    again = study.settings_without([study.episodes.pool[0].id])
    assert (again.attention, again.inpainter) == ("human", "telea")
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
        ({"pool": 40}, "need 42 tests, and blocks can give|gave"),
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


@pytest.mark.parametrize("name", ["demo-correctness", "demo-answer-change"])
def test_the_shipped_studies_follow_the_protocol(name):
    study = read_study(SAMPLE / "studies" / name)
    check_protocol(study)
    assert "blip" in study.manifest.model["name"] and study.manifest.inpainter["name"] == "builtin"
    assert all(abs(box.true - box.false) <= 1 for box in audit(study).boxes)
    assert not any("human" in label for label in study.labels.values())
