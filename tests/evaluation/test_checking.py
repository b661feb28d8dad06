import json
from dataclasses import replace

import pytest
from blocks import with_blocks
from planted import sharp_eyed

from cfvqa_core import add_data, export_data
from cfvqa_core.api.backups import back_up, restore
from cfvqa_core.api.checking import current_report, give_answer, give_verdict, list_checks
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.stored_format import CORRECTIONS_FILE
from cfvqa_core.evaluation import scores, store
from cfvqa_core.evaluation.records import Request
from cfvqa_core.evaluation.running import make_report
from cfvqa_core.judging.judge import RULES
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.study.frozen import read_study

# The second calls green blocks blue.
REQUEST = Request("blocks", ("planted:sharp_eyed", "fakes:block_model"))


@pytest.fixture(scope="module")
def _reported(tmp_path_factory, workers):
    place = with_blocks(tmp_path_factory.mktemp("checking"))
    make_report(place, workers, REQUEST, [*map(describe_model, REQUEST.models)], name="r")
    return place


@pytest.fixture
def place(_reported):
    yield _reported
    (_reported.datasets / "blocks" / CORRECTIONS_FILE).unlink(missing_ok=True)


def items(place, name="blocks"):
    return open_dataset(place, name).items


def green(place):
    return [item for item in items(place) if item.answer == "green"]


def counts(report):
    pairs = (scores.answered(report.questions, result.replies) for result in report.results)
    return [(each.right, each.scored) for each in map(scores.count_outcomes, pairs)]


def test_new_true_answers_turn_the_findings_and_the_gate_round(place, workers):
    assert current_report(place, "r", workers).results[1].shifts[0].difference < 0
    for item in green(place):
        give_answer(place, "blocks", item.id, "blue")
    first, second = current_report(place, "r", workers).results
    assert second.shifts[0].difference > 0 and not second.findings.weaknesses
    assert first.findings.weaknesses


def test_a_question_that_nobody_can_answer_is_set_apart_for_every_model(place, workers):
    (right, scored), (fewer, _) = counts(current_report(place, "r", workers))
    give_answer(place, "blocks", green(place)[0].id, "")
    assert counts(current_report(place, "r", workers)) == [
        (right - 1, scored - 1),
        (fewer, scored - 1),
    ]


def test_a_verdict_outranks_the_judge_either_way_and_can_be_taken_back(place, workers):
    item, stored = green(place)[0], store.open_report(place, "r")
    row = [question.id for question in stored.questions].index(item.id)
    for reply, right in (("green", False), ("blue", True)):
        give_verdict(place, "blocks", item.id, "green", reply, right)
    replies = [result.replies[row] for result in current_report(place, "r", workers).results]
    assert [(each.correct, each.judged_by) for each in replies] == [
        (False, "person"),
        (True, "person"),
    ]
    for reply in ("green", "blue"):
        give_verdict(place, "blocks", item.id, "green", reply, None)
    assert current_report(place, "r", workers) == stored


def test_a_report_made_with_corrections_loses_those_that_are_taken_back(place, workers):
    one, other = green(place)[:2]
    give_answer(place, "blocks", one.id, "red")
    give_verdict(place, "blocks", other.id, "green", "green", False)
    request = replace(REQUEST, models=REQUEST.models[:1])
    made = make_report(place, workers, request, [describe_model(sharp_eyed)], name="later")
    assert counts(made) == [(len(made.questions) - 2, len(made.questions))]
    give_answer(place, "blocks", one.id, None)
    give_verdict(place, "blocks", other.id, "green", "green", None)
    assert counts(current_report(place, "later", workers)) == [(len(made.questions),) * 2]


def test_a_verdict_lapses_with_the_true_answer_that_it_rested_on(place):
    item = green(place)[0]
    give_verdict(place, "blocks", item.id, "green", "blue", True)
    give_answer(place, "blocks", item.id, "red")
    assert not RULES.of(Answer("blue"), open_dataset(place, "blocks").by_id[item.id]).holds


def test_mistakes_on_the_detectors_truth_come_first_among_as_many_agreements(place):
    dataset = open_dataset(place, "blocks")
    written = tuple(replace(item, truth_from="detector") for item in dataset.items)
    first = list_checks(replace(dataset, items=written), store.open_report(place, "r"), "first")
    mistakes = [check.item.answer == "green" for check in first]
    assert sum(mistakes) == len(green(place)) == len(first) / 2
    assert 2 < sum(mistakes[:20]) < 18


def test_an_unsure_verdict_is_offered_until_it_is_given(place):
    report = store.open_report(place, "r")
    result, question = report.results[0], report.questions[0]
    unsure = replace(result.replies[0], answer="lime", sure=False)
    report = replace(report, results=(replace(result, replies=(unsure, *result.replies[1:])),))
    (check,) = list_checks(open_dataset(place, "blocks"), report, "first")
    assert (check.item.id, check.reply) == (question.id, "lime")
    give_verdict(place, "blocks", question.id, question.truth, "lime", True)
    assert not list_checks(open_dataset(place, "blocks"), report, "first")


def test_a_build_follows_corrections_and_later_ones_leave_the_study_alone(blocks, build):
    def green_outcomes(study):
        return {episode.outcome for episode in study.by_id.values() if episode.truth == "green"}

    for item in items(blocks):
        if item.answer != "red":
            give_verdict(blocks, "blocks", item.id, item.answer, "blue", item.answer == "green")
    study = build(groups=["CG-NoExp", "CG-RandIQ"])
    assert green_outcomes(study) == {True}
    for item in green(blocks):
        give_answer(blocks, "blocks", item.id, "red")
    assert green_outcomes(read_study(study.folder)) == {True}


def correct_three(place, name):
    answered, unanswerable, judged = items(place, name)[:3]
    give_answer(place, name, answered.id, "=purple")
    give_answer(place, name, unanswerable.id, "")
    give_verdict(place, name, judged.id, judged.answer, 'It is "odd",\nI think.', True)


def said_by_people(place, name):
    given = (item for item in items(place, name) if item.truth_from == "person" or item.verdicts)
    return sorted((item.answer, item.question, item.truth_from, item.verdicts) for item in given)


def test_corrections_survive_export_and_are_not_asked_for_again(place, tmp_path):
    correct_three(place, "blocks")
    export_data("blocks", tmp_path / "out", workspace=place.root)
    other = Workspace(tmp_path / "other")
    again = add_data("again", tmp_path / "out", workspace=other.root)
    assert said_by_people(other, "again") == said_by_people(place, "blocks")
    assert len(list_checks(again, None, "answers")) == len(again.items) - 2


def test_the_samples_corrections_survive_a_backup(workspace, tmp_path):
    correct_three(workspace, "sample")
    back_up(workspace, tmp_path / "backup.zip")
    other = Workspace(tmp_path / "other")
    restore(other, tmp_path / "backup.zip")
    assert len(said_by_people(other, "sample")) == 3
    assert not said_by_people(Workspace(tmp_path / "third"), "sample")


def test_corrections_stay_when_the_same_or_a_changed_table_is_added(blocks):
    correct_three(blocks, "blocks")
    (table,) = (blocks.root / "in").glob("*.csv")
    add_data("blocks", table, workspace=blocks.root)
    table.write_text("".join(table.read_text().splitlines(keepends=True)[:-1]))
    add_data("blocks", table, workspace=blocks.root, replace=True)
    assert len(said_by_people(blocks, "blocks")) == 3


def test_corrections_of_a_newer_format_are_refused_and_left_alone(place):
    item, path = items(place)[0], place.datasets / "blocks" / CORRECTIONS_FILE
    path.write_text(newer := json.dumps({"format": 99}))
    with pytest.raises(UserError, match="Upgrade cfvqa"):
        give_answer(place, "blocks", item.id, "red")
    assert path.read_text() == newer
