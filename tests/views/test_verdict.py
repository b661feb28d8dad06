import random
from itertools import cycle, islice

import pytest
from fakes import fake_study
from responding import add_person, knowing
from visiting import take

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import StakeholdersResults, study_rules
from cfvqa_core.participation.assignment import arms
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.visits import Visits
from cfvqa_core.study.groups import in_sentence
from cfvqa_core.views.brief import brief_html
from cfvqa_core.views.study_report.sections import report_html, sections
from cfvqa_core.views.summary import summarise
from cfvqa_core.views.wording import DASH

CONTROL, TESTED = GROUPS = ["CG-NoExp", "CF-Grad"]


@pytest.fixture
def four(workspace):
    """An open study that plans four people, and its log."""
    log = open_log(workspace)
    return fake_study(workspace, log, groups=GROUPS, participants=4, pool=8), log


def right_on(study, *places):
    chosen = {study.episodes.pool[place].id for place in places}
    return lambda episode: episode.id in chosen


def summary(study, log):
    return LiveResults(study, log).compute(summarise)


def test_the_verdict_waits_for_the_planned_sample_or_a_close(workspace):
    study = fake_study(workspace, log := open_log(workspace), groups=GROUPS, participants=8)
    visits, live = Visits(study, log), LiveResults(study, log)
    guess = knowing(study, random.Random(0), (0.45, 0.97))
    for _ in range(7):
        take(visits, guess)
    early = live.compute(summarise)
    assert early.contrasts[0].p < 0.05 and early.verdict.outcome == "too early"
    log.set_state(study, "closed")
    assert live.compute(summarise).verdict.title == "A clear gain (stopped early)"
    log.set_state(study, "open")
    take(visits, guess)
    assert live.compute(summarise).verdict.title == "A clear gain"


def test_when_everyone_is_excluded_the_verdict_says_so(four):
    study, log = four
    for group in GROUPS * 2:
        add_person(log, study, group, ms=100)
    log.set_state(study, "closed")
    verdict = summary(study, log).verdict
    assert verdict.outcome == "inconclusive"
    assert verdict.sentence.endswith("everyone who took part in either group is excluded.")


def test_when_one_group_is_wholly_excluded_the_verdict_names_it(four):
    study, log = four
    for group in GROUPS * 2:
        add_person(log, study, group, ms=100 if group == CONTROL else 3000)
    assert "“No examples” is excluded" in summary(study, log).verdict.sentence


def test_people_who_are_still_answering_are_not_called_excluded(four):
    study, log = four
    for group in GROUPS:
        add_person(log, study, group, finished_at=None)
    assert "nobody in either group has finished" in summary(study, log).verdict.sentence


def test_a_study_without_responses_says_that_it_has_none(four):
    assert "no responses in either group" in summary(*four).verdict.sentence


def test_equal_scores_are_not_blamed_on_too_few_people(four):
    study, log = four
    for group in GROUPS * 2:
        add_person(log, study, group)
    sentence = summary(study, log).verdict.sentence
    assert "equally well" in sentence
    assert sentence.endswith("because scores do not vary within the groups.")


def test_a_lone_person_is_named_as_the_reason_for_no_interval(four):
    study, log = four
    for group in [*GROUPS, TESTED]:
        add_person(log, study, group)
    assert (
        "only one person counts in the group “No examples”" in summary(study, log).verdict.sentence
    )


def test_a_tie_is_called_neither_better_nor_worse(four):
    study, log = four
    for group in GROUPS:
        add_person(log, study, group, right_on(study, 0, 1, 2, 3, 4, 5))
        add_person(log, study, group, right_on(study, 0, 1))
    sentence = summary(study, log).verdict.sentence
    assert "equally well" in sentence and "95% interval" in sentence
    assert "better" not in sentence and "worse" not in sentence


@pytest.fixture
def outlier(four):
    """Three people who are always right, and one in the control group who never is."""
    study, log = four
    for group in (CONTROL, TESTED, TESTED):
        add_person(log, study, group)
    return add_person(log, study, CONTROL, lambda _: False)


def test_an_exclusion_by_hand_gives_the_verdict_with_and_without_it(four, outlier):
    study, log = four
    before = summary(study, log).verdict
    log.exclude(study, outlier, "Built the study")
    after = summary(study, log)
    assert after.contrasts[0].difference == 0
    assert (after.excluded_by_hand.people, after.excluded_by_hand.verdict_with_them) == (1, before)


def test_undoing_an_exclusion_restores_the_results(four, outlier):
    study, log = four
    live = LiveResults(study, log)
    before = live.compute(summarise)
    log.exclude(study, outlier, "A slip")
    assert live.compute(summarise) != before
    log.undo_exclusion(study, outlier)
    assert live.compute(summarise) == before


def test_the_report_gives_both_verdicts_but_not_the_reason(four, outlier):
    study, log = four
    log.exclude(study, outlier, "Built the study")
    html = LiveResults(study, log).compute(report_html)
    assert "equally well" in html and "50.0 points better" in html
    assert "Built the study" not in html


@pytest.fixture
def thinned(four):
    """Four have finished: one too fast, and one excluded by hand. One left, and one is answering."""
    study, log = four
    for group in GROUPS:
        add_person(log, study, group)
    add_person(log, study, CONTROL, ms=100, external_id="HASTY1")
    log.exclude(study, add_person(log, study, TESTED), "Built the study")
    add_person(log, study, finished_at=None, seen_at=0, ms=100)
    add_person(log, study, finished_at=None)
    return LiveResults(study, log)


@pytest.mark.parametrize("page", [brief_html, report_html])
def test_a_page_says_how_many_count_and_were_excluded_but_not_who(thinned, page):
    html = thinned.compute(page)
    assert (
        "4 of 4 planned people have finished. 2 people count. 3 were excluded: 1 for not finishing, "
        "2 for being too fast, 1 by hand. A person can have more than one reason."
    ) in html
    assert "HASTY1" not in html


def test_the_organiser_sees_who_was_excluded_and_why(thinned):
    figures = thinned.compute(sections(thinned, organiser=True)["People"], study_rules(thinned))
    assert [(row["Id in their link"], row["Excluded"]) for row in figures[-1].table][1:] == [
        (DASH, "by hand: Built the study"),
        ("HASTY1", "for being too fast"),
    ]


def test_an_open_study_waits_for_a_freed_place_and_a_closed_one_keeps_its_verdict(four, thinned):
    study, log = four
    assert summary(study, log).verdict.title == "Too early"
    log.set_state(study, "closed")
    assert summary(study, log).verdict.title == "Inconclusive"
    log.set_state(study, "open")
    add_person(log, study, CONTROL)
    verdict = summary(study, log).verdict
    assert verdict.title == "Inconclusive"
    assert verdict.headcount.startswith("5 people have finished, for 4 places. 3 people count.")


def test_only_our_own_labels_lose_their_capital_in_a_sentence():
    labels = {"CG-NoExp": "No examples", "A": "SHAP maps", "B": "Anna's notes"}
    written = [in_sentence(code, labels) for code in labels]
    assert written == ["no examples", "SHAP maps", "Anna's notes"]


@pytest.mark.parametrize(
    ("design", "shown"),
    [
        ({"groups": [CONTROL]}, [0, 0, 3, 3, 3, 3, 7]),
        ({"groups": GROUPS, "design": "within"}, [0, 0, 3, 3, 3, 3, 7]),
        ({"groups": GROUPS, "participants": 18}, [0, 0, 0, 0, 3, 3, 3]),
    ],
)
def test_no_colleagues_finishing_alone_moves_a_stakeholders_scores(workspace, design, shown):
    log = open_log(workspace)
    study = fake_study(workspace, log, **{"participants": 7, "pool": 4} | design)
    live, found = StakeholdersResults(study, log), []
    add_person(log, study, next(iter(arms(study.settings))), ms=10)  # excluded, so fills no step
    for arm in islice(cycle(arms(study.settings)), 7):
        add_person(log, study, arm)
        found.append(live.compute(summarise))
    assert [each.groups[0].participants for each in found] == shown
    assert found[1].verdict.counted == 2 and "2 people are not in the scores" in found[1].notices[0]
    log.set_state(study, "closed")
    assert live.compute(summarise).groups == summary(study, log).groups
