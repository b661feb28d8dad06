import base64
import random

import pytest
from fakes import fake_study
from responding import QUESTIONS, add_person, knowing
from visiting import take

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.visits import Visits
from cfvqa_core.views.study_report.sections import report_html, sections

# The task, the people, and the turns that each takes.
CROWDS = [
    ("correctness", 0, 0),
    ("answer-change", 0, 0),
    ("answer-change", 1, 3),
    ("correctness", 1, 99),
    ("answer-change", 9, 99),
]


@pytest.fixture(scope="module", params=CROWDS, ids=str)
def sparse(request, tmp_path_factory):
    """A study with few responses, its report, and how many people took part."""
    task, people, turns = request.param
    log = open_log(workspace := Workspace(tmp_path_factory.mktemp("sparse")))
    study = fake_study(workspace, log, task=task, exclude=[], question="<script>x</script>")
    for person in range(people):
        take(Visits(study, log), knowing(study, random.Random(person), (0.6, 0.7)), turns)
    live = LiveResults(study, log)
    return live, live.compute(report_html), people


def test_no_figure_shows_an_undefined_value(sparse):
    live, _, _ = sparse
    figures = [
        each
        for section in sections(live, True).values()
        for each in live.compute(section, frozenset())
    ]
    rows = [row for each in figures for row in (each.chart.rows if each.chart else each.table)]
    cells = [str(cell) for row in rows for cell in row.values()]
    assert cells
    assert not [cell for cell in cells if "nan" in cell.lower() or "None" in cell]


def test_the_report_gives_the_verdict_and_names_the_model(sparse):
    _, html, _ = sparse
    assert "Too early" in html
    assert "fakes:block_model" in html


def test_the_report_runs_no_script_and_fetches_nothing(sparse):
    _, html, _ = sparse
    assert "<script" not in html
    assert 'src="http' not in html


def test_the_report_has_charts_once_someone_has_answered(sparse):
    _, html, people = sparse
    assert ("image/svg+xml" in html) == (people > 0)


def test_tests_and_replies_wait_until_no_open_study_has_them(workspace):
    study = fake_study(workspace, log := open_log(workspace), pool=2, questions=QUESTIONS)
    add_person(log, study)
    live = LiveResults(study, log)

    def shown():
        html = live.compute(report_html)
        tests = [base64.b64encode(study.image(each.test.image)) for each in study.episodes.pool]
        return any(test.decode() in html for test in tests), "What is your role?" in html

    assert shown() == (False, False)
    log.set_state(study, "closed")
    assert shown() == (True, True)
    fake_study(workspace, log, "copy", pool=2)
    assert shown() == (False, True)
