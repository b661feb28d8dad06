"""What was reviewed stays as it was reviewed, and what is new is marked."""

from dataclasses import replace

import pytest
from blocks import BASE, CHANGE
from protocol import check_protocol

from cfvqa_core.api.builds import run_build
from cfvqa_core.api.studies import Review, plan_removal, remove_study
from cfvqa_core.base.errors import UserError
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.frozen import rewrite_manifest, study_names
from cfvqa_core.study.settings import parse_settings

FEW_IMAGES = {"groups": ["CG-NoExp", "CF-AltImg"], "pool": 6}
EDITS = CHANGE | {"pool": 4}


def episodes(study):
    return list(study.by_id.values())


@pytest.mark.parametrize(
    "task", [FEW_IMAGES, EDITS, {"groups": ["EX-Lesson", "CG-NoExp"], "pool": 4}]
)
def test_only_the_dropped_episodes_change_and_they_are_marked(build, task):
    before = build(**task)
    for places in ([2], [0, 3], [3]):
        after = build(**task, dropped=[episodes(before)[place].id for place in places])
        check_protocol(after)
        pairs = list(zip(episodes(before), episodes(after), strict=True))
        assert [place for place, (old, new) in enumerate(pairs) if old != new] == places
        assert all(old.outcome == new.outcome for old, new in pairs)
        assert Review.of(after).new == {pairs[place][1].id for place in places}
        assert after.manifest.lesson == before.manifest.lesson
        assert not set(after.settings.dropped) & set(after.by_id)
        before = after
    assert len(after.settings.dropped) == 4


def test_a_replacement_is_never_a_photo_that_the_lesson_was_learnt_from(build):
    teaching = {"groups": ["EX-Lesson", "CG-NoExp"], "pool": 4}
    study = build(**teaching)
    lesson = study.manifest.lesson
    assert 3 * len(lesson.learnt_from) == sum(each.right + each.wrong for each in lesson.tallies)
    with pytest.raises(UserError, match="has no other test"):
        for _ in range(16):  # as many as the model gets wrong
            wrong = next(each for each in study.episodes.pool if not each.outcome)
            study = build(**teaching, dropped=[wrong.id])
            assert not {each.test.source for each in episodes(study)} & set(lesson.learnt_from)
    assert study.settings.dropped


def test_a_lesson_that_did_not_record_its_photos_is_kept_too(build):
    teaching = {"groups": ["EX-Lesson", "CG-NoExp"], "pool": 4}
    study = build(**teaching)
    older = replace(study.manifest.lesson, learnt_from=())
    rewrite_manifest(study, replace(study.manifest, lesson=older), study.key)
    after = build(**teaching, dropped=[episodes(study)[-1].id])
    assert after.manifest.lesson == older and episodes(after)[:-1] == episodes(study)[:-1]


def test_where_every_image_is_shown_an_episode_gives_one_up_and_is_marked(build):
    before = build(pool=16)
    wrong = [each.id for each in before.episodes.pool if not each.outcome][:3]
    after = build(pool=16, dropped=wrong)
    check_protocol(after)
    changed = {each.id for each in episodes(after) if each not in episodes(before)}
    assert Review.of(after).new == changed and len(changed) > 3
    assert all(
        after.by_id[each].test == before.by_id[each].test for each in changed & set(before.by_id)
    )


@pytest.mark.parametrize("more", [{}, {"instructions": "Look closely."}, {"dropped": []}])
def test_building_the_original_settings_again_keeps_the_review(build, more):
    dropped = build(**FEW_IMAGES).episodes.pool[0].id
    reviewed = build(**FEW_IMAGES, dropped=[dropped]).episodes
    again = build(**FEW_IMAGES | more)
    assert (again.episodes, again.settings.dropped) == (reviewed, [dropped])


def test_drops_outlast_a_change_that_draws_everything_anew(build):
    dropped = build(**FEW_IMAGES).episodes.pool[0].id
    build(**FEW_IMAGES, dropped=[dropped])
    assert dropped not in build(**FEW_IMAGES | {"pool": 8}).by_id


def test_a_study_in_use_has_its_episode_replaced_in_a_copy(build, blocks):
    first = build(**FEW_IMAGES)
    open_log(blocks).set_state(first, "open")
    copy = build(**FEW_IMAGES, dropped=[first.episodes.pool[0].id])
    assert (copy.name, copy.episodes.pool[1:]) == ("s-2", first.episodes.pool[1:])


def test_a_mistyped_id_is_refused(build):
    with pytest.raises(UserError, match="dropped has 'e1', which is no"):
        build(dropped=["e1"])


def test_a_study_that_is_removed_during_its_rebuild_stays_removed(build, blocks, workers):
    build(**FEW_IMAGES)

    def remove_midway(doing, done, total):
        if done and study_names(blocks):
            remove_study(blocks, plan_removal(blocks, "s"))

    with pytest.raises(UserError, match="removed during this build"):
        run_build(blocks, parse_settings(BASE | FEW_IMAGES | {"seed": 1}), workers, remove_midway)
    assert not study_names(blocks)
