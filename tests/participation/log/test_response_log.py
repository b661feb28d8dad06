from collections import Counter

import psutil
import pytest
from fakes import fake_study

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.log.schema import Turn, count_shown, read_plan, write_plan


@pytest.fixture
def study(workspace, log):
    """Ann has joined it."""
    study = fake_study(workspace, log, pool=2, groups=["CG-NoExp"])
    with log.writing(study) as writer:
        writer.add_person(id="ann", arm="a", plan="[]", turn=0, code="C", joined_at=1, seen_at=1)
    return study


def test_a_plan_may_name_a_group_with_any_characters():
    plan = [Turn("episode", "e1", 'a: b,\n"]ü'), Turn("check", "e2", "x", "yes")]
    assert read_plan(write_plan(plan)) == plan
    assert count_shown([write_plan(plan), write_plan(plan[:1])]) == Counter(plan + plan[:1])


def test_the_first_reply_to_a_question_stands(log, study):
    with log.writing(study) as writer:
        writer.add_replies("ann", {"role": "1"})
        writer.add_replies("ann", {"role": "0", "why": "x"})
    stored = log.since(schema.replies, study, "real", 0)
    assert {row.question: row.value for row in stored} == {"role": "1", "why": "x"}


def test_replies_are_erased_with_their_person(log, study):
    with log.writing(study) as writer:
        writer.add_replies("ann", {"role": "1"})
        writer.erase("ann")
    assert not log.since(schema.replies, study, "real", 0)


def test_batches_hold_what_was_written_since_a_revision(log, study):
    with log.writing(study) as writer:
        writer.add_replies("ann", {"earlier": "1"})
    with log.writing(study) as later:
        later.add_replies("ann", dict.fromkeys("abcde", "1"))
    batches = log.batches(schema.replies, study, "real", writer.revision, size=2)
    assert [len(batch) for batch in batches] == [2, 2, 1]


def test_an_exclusion_and_its_undoing_reach_those_who_read_only_what_is_new(log, study):
    def change(action, *arguments):
        revision = log.status(study).revision
        action(study, "ann", *arguments)
        (person,) = log.since(schema.participants, study, "real", revision)
        return person.excluded_because, person.seen_at

    assert change(log.exclude, " A colleague ") == ("A colleague", 1)
    assert change(log.undo_exclusion) == (None, 1)


def test_an_exclusion_needs_a_reason(log, study):
    with pytest.raises(UserError, match="Give a reason"):
        log.exclude(study, "ann", " ")


def test_a_person_of_another_study_cannot_be_excluded(workspace, log, study):
    other = fake_study(workspace, name="other", pool=2, groups=["CG-NoExp"])
    with pytest.raises(UserError, match="other has no participant 'ann'"):
        log.exclude(other, "ann", "A colleague")


def test_a_program_that_goes_through_many_workspaces_does_not_run_out_of_files(tmp_path):
    kept = open_log(Workspace(tmp_path / "kept"))
    study = fake_study(Workspace(tmp_path / "kept"), kept, pool=2, groups=["CG-NoExp"])
    before = psutil.Process().num_fds()
    for number in range(20):
        open_log(Workspace(tmp_path / str(number)))
    assert psutil.Process().num_fds() - before < 20
    assert kept.status(study).state == "open"
