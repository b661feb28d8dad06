import base64
import re

import pytest
from fakes import fake_study
from responding import QUESTIONS, add_person

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import study_rules
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.views.brief import brief_html
from cfvqa_core.views.study_report.sections import report_html, sections

ROLE, BY_ROLE = "What is your role?", "Accuracy by “What is your role?”"


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """In one group: six designers who are always right, five engineers, and one lawyer who never is.

    The other group has two designers. One more engineer was too fast.
    """
    log = open_log(workspace := Workspace(tmp_path_factory.mktemp("asked")))
    groups = ["CG-NoExp", "CF-Grad"]
    study = fake_study(
        workspace, log, groups=groups, pool=4, questions=QUESTIONS, languages=["en", "de"]
    )
    for _ in range(6):
        add_person(log, study, replies={"role": "Design", "trust": "6"})
    for ms in [3000] * 5 + [100]:
        add_person(
            log,
            study,
            right=lambda e: e.outcome,
            replies={"role": "Engineering", "trust": "2"},
            ms=ms,
        )
    replies = {"role": "Legal", "why": "My own words"}
    add_person(
        log, study, right=lambda _: False, replies=replies, language="de", comment="A remark"
    )
    for _ in range(2):
        add_person(log, study, "CF-Grad", replies={"role": "Design", "trust": "7"})
    log.set_state(study, "closed")
    return LiveResults(study, log)


def shown(live, organiser, rules=None):
    section = sections(live, organiser)["Questions"]
    figures = live.compute(section, study_rules(live) if rules is None else rules)
    return {figure.title: figure for figure in figures}


def values(figure):
    return {(row["label"], row.get("series")): row["value"] for row in figure.chart.rows}


def test_the_organiser_sees_each_choice_counted_by_group(live):
    assert values(shown(live, organiser=True)[ROLE]) == {
        ("Design", "No examples"): 6,
        ("Engineering", "No examples"): 5,
        ("Legal", "No examples"): 1,
        ("Design", "Edits by gradient attention"): 2,
    }


def test_accuracy_is_split_by_a_choice_asked_before(live):
    found = values(shown(live, organiser=True)[BY_ROLE])
    assert [found[role, "No examples"] for role in ("Design", "Engineering", "Legal")] == [
        1,
        0.5,
        0,
    ]


def test_accuracy_is_split_by_language(live):
    assert values(shown(live, organiser=True)["Accuracy by “Language”"])["de", "No examples"] == 0


def test_the_organiser_reads_free_text(live):
    assert shown(live, organiser=True)["Why?"].quotes == [("My own words", "No examples")]


def test_a_stakeholder_sees_no_small_split_nor_one_that_gives_it_by_subtraction(live):
    figures = shown(live, organiser=False)
    assert values(figures[ROLE]) == {("Design", "Everyone"): 8}
    assert values(figures[BY_ROLE]) == {("Design", "No examples"): 1}
    assert figures["Accuracy by “Language”"].chart.rows == []


def test_a_stakeholder_sees_a_scales_mean_only_for_enough_people(live):
    found = values(shown(live, organiser=False)["How much do you trust it?"])
    assert found == {("No examples", None): pytest.approx(46 / 11)}


def test_a_stakeholders_filters_cannot_single_someone_out(live):
    assert shown(live, organiser=False, rules=frozenset()) == shown(live, organiser=False)


@pytest.mark.parametrize("page", [report_html, brief_html])
def test_a_file_to_pass_on_holds_no_free_text_and_no_rare_reply(live, page):
    html = re.sub(r"data:image/jpeg[^\"]*", "", live.compute(page))
    charts = [
        base64.b64decode(each).decode() for each in re.findall(r"svg\+xml;base64,([^\"]+)", html)
    ]
    text = re.sub(r"base64,[^\"]*", "", html) + "".join(charts)
    assert "No examples" in "".join(charts)
    assert not [words for words in ("My own words", "A remark", "Legal") if words in text]


def test_in_a_within_design_replies_are_everyones(workspace):
    given = {
        "groups": ["CG-NoExp", "CF-Grad"],
        "design": "within",
        "pool": 4,
        "questions": QUESTIONS,
    }
    study = fake_study(workspace, log := open_log(workspace), **given)
    for order in ("Order 1", "Order 2"):
        add_person(log, study, order, replies={"role": "Design"})
    figures = shown(LiveResults(study, log), organiser=True)
    assert values(figures[ROLE]) == {("Design", "Everyone"): 2}
    assert len(figures[BY_ROLE].chart.rows) == 2
