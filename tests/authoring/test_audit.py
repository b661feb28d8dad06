from dataclasses import replace

from blocks import CHANGE
from fakes import fake_study
from training import training_study

from cfvqa_core.authoring.audit import audit
from cfvqa_core.counterfactuals.record import EditRecord
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.episodes import Episodes


def with_tests(study, edit_for):
    pool = [
        replace(each, test=replace(each.test, edit=edit_for(each))) for each in study.episodes.pool
    ]
    return replace(study, episodes=Episodes(study.episodes.practice, tuple(pool)))


def test_an_area_that_tells_the_outcome_is_warned_of(workspace):
    study = fake_study(workspace, **CHANGE)
    telling = with_tests(
        study, lambda each: EditRecord("remove", ("dog",), 0.3 if each.outcome else 0.1, ())
    )
    even = with_tests(study, lambda each: EditRecord("remove", ("dog",), 0.1, ()))
    assert "how much of the test was removed\u201d scores 100%" in " ".join(audit(telling).warnings)
    assert "how much" not in " ".join(audit(even).warnings)


def test_an_object_that_is_still_detected_marks_its_episode(workspace):
    study = fake_study(workspace, **CHANGE)
    first = study.episodes.pool[0].id
    found = audit(
        with_tests(
            study,
            lambda each: EditRecord(
                "remove", ("dog",), 0.1, (), doubts=("detected",) * (each.id == first)
            ),
        )
    )
    assert found.flags == {first: ["A detector still finds an object that was removed."]}
    assert "In 1 of the episodes, a detector still finds" in " ".join(found.warnings)


def test_a_map_with_no_signal_is_not_passed_off_as_attention(build):
    study = build(**CHANGE, pool=2, attention="occlusion", model="fakes:sometimes_blind_model")
    flat = {each.id for each in study.by_id.values() if "toy" in each.original.question}
    assert flat and set(study.manifest.flat_maps) == flat
    assert "the attention map has no signal" in " ".join(audit(study).warnings)


def test_too_few_drills_are_warned_of(workspace):
    study = training_study(workspace, open_log(workspace), drills=6)
    assert any("4 drills in place of 6" in warning for warning in audit(study).warnings)
