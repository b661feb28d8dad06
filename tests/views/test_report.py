import random

import pytest
from fakes import fake_study
from responding import knowing
from visiting import take

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.visits import Visits
from cfvqa_core.views.figures.sections import sections
from cfvqa_core.views.report import report_html

TASKS = ["correctness", "answer-change"]
CROWDS = [(0, 0), (1, 3), (1, 99), (9, 99)]  # people, and the turns that each takes


@pytest.fixture(
    scope="module", params=[(task, *crowd) for task in TASKS for crowd in CROWDS], ids=str
)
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
        for section in sections(live.study.settings, True).values()
        for each in live.compute(section, frozenset())
    ]
    cells = [str(cell) for figure in figures for row in figure.rows for cell in row.values()]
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
