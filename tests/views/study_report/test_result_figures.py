import base64
import re
from dataclasses import replace

import pytest
from fakes import fake_study
from responding import add_person

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.views import charts
from cfvqa_core.views.document import Figure
from cfvqa_core.views.study_report.groups import groups_figure
from cfvqa_core.views.study_report.patterns import insight_figures, pattern_figures
from cfvqa_core.views.study_report.people import episode_figures
from cfvqa_core.views.wording import percent

CONTROLS = ["CG-NoExp", "CG-RandIQ", "CG-RandBox"]
NO_RULES = frozenset()


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """Groups at 0%, 100% and between. All but the second group get the pool's first two wrong."""
    log = open_log(workspace := Workspace(tmp_path_factory.mktemp("figures")))
    study = fake_study(workspace, log, groups=CONTROLS, pool=8)
    pool = study.episodes.pool
    for person in range(3):
        add_person(log, study, CONTROLS[0], lambda _: False, ms=50)
        add_person(log, study, CONTROLS[1])
        add_person(log, study, CONTROLS[2], lambda each, first=2 + person: each in pool[first:])
    return LiveResults(study, log)


def drawn(figure):
    return base64.b64decode(figure.chart.wide_image.partition(",")[2]).decode()


def titled(live, section, title):
    return next(each for each in live.compute(section, NO_RULES) if each.title.startswith(title))


def test_no_axis_runs_below_nothing_or_above_everything(live):
    figures = [
        live.compute(groups_figure, NO_RULES),
        titled(live, insight_figures, "Accuracy on each"),
        *live.compute(pattern_figures, NO_RULES),
    ]
    for figure in figures:
        ranges = re.findall(r"linear scale with values from (\S+?)%? to (\S+?)%?\"", drawn(figure))
        ((low, high),) = ranges
        assert 0 <= float(low.replace("\u2212", "-")) < float(high) <= 100, figure.title


def test_each_control_group_has_a_colour_of_its_own(live):
    marks = re.findall(
        r'aria-roledescription="point"[^>]* stroke="(#\w+)"',
        drawn(live.compute(groups_figure, NO_RULES)),
    )
    assert len(set(marks)) == len(CONTROLS)


def test_the_learning_chart_draws_intervals(live):
    figure = titled(live, pattern_figures, "Learning")
    assert any(row["low"] < row["high"] for row in figure.chart.rows)
    assert drawn(figure).count('aria-roledescription="rule mark"') == len(figure.chart.rows)


@pytest.mark.parametrize(
    ("references", "expected"),
    [
        ({}, []),
        ({"test_alone": 0.75, "lesson": None}, [0.75]),
        ({"test_alone": 0.6, "lesson": 0.7}, [0.6, 0.7]),
    ],
)
def test_reference_lines_are_an_observers_and_only_those_that_were_measured(
    live, references, expected
):
    study = replace(live.study, manifest=replace(live.study.manifest, references=references))
    figure = LiveResults(study, open_log(study.workspace)).compute(groups_figure, NO_RULES)
    assert [row["value"] for row in figure.chart.rows if "observer" in row["label"]] == expected


@pytest.mark.parametrize(
    ("title", "place"), [("Where people doubted", 0), ("Where people trusted", 1)]
)
def test_the_episodes_that_most_people_got_wrong_are_shown_by_outcome(live, title, place):
    pictures = titled(live, episode_figures, title).cards
    assert pictures[0].image == live.study.image(live.study.episodes.pool[place].test.image)
    assert pictures[0].title == "6 of 9 predicted wrongly"


def test_no_episode_is_both_misleading_and_among_the_easiest(live):
    figures = live.compute(episode_figures, NO_RULES)
    shown = [card.image for figure in figures for card in figure.cards]
    assert shown and len(set(shown)) == len(shown)


@pytest.mark.parametrize(("share", "digits"), [(0.5425, 1), (0.0625, 1), (0.125, 0), (0.625, 0)])
def test_a_chart_rounds_a_half_as_the_text_does(share, digits):
    row = {"label": "A", "value": share, "low": share, "high": share}
    chart = charts.intervals(("A",), "Accuracy", f".{digits}%", None).of([row])
    assert re.findall(r'font-weight="600"[^>]*>([^<]*)<', drawn(Figure(chart=chart))) == [
        percent(share, digits)
    ]
