import base64
from dataclasses import replace

import pytest
from fakes import fake_study
from responding import add_person

from cfvqa_core import UserError
from cfvqa_core.analysis.comparison import Decision
from cfvqa_core.analysis.estimates import Contrast
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.power import Size
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.lesson import Card, Lesson, Rule
from cfvqa_core.views.brief import brief_html, how_sure, next_step
from cfvqa_core.views.export import export_study

LABELS = {"EX-Lesson": "A short lesson", "EX-Heatmap": "A heatmap"}
SIZE = Size(people=12, groups=2, episodes=40, pool=200, within=False)


def decision(outcome, stopped_early=False):
    return Decision(outcome, stopped_early, Contrast(*LABELS, 0.1, -0.02, 0.22, 0.1), None)


@pytest.mark.parametrize(
    ("outcome", "advice"),
    [
        ("too early", "Decide nothing yet"),
        ("better", "prefer a short lesson"),
        ("worse", "prefer a heatmap"),
        ("inconclusive", "a new study of these two groups needs about"),
    ],
)
def test_what_to_do_next_follows_the_verdict(outcome, advice):
    assert advice in next_step(decision(outcome), LABELS, SIZE, simulated=False)


def test_a_rehearsal_recommends_nothing():
    assert "prefer" not in next_step(decision("better"), LABELS, SIZE, simulated=True)


def test_how_sure_gives_the_interval_in_words_and_an_early_stop():
    said = how_sure(decision("inconclusive", stopped_early=True), LABELS)
    assert "between 2.0 points worse and 22.0 points better" in said
    assert "stopped early" in said


def test_the_example_gives_away_no_test(workspace):
    study = fake_study(workspace, log := open_log(workspace), pool=4)
    add_person(log, study)
    html = LiveResults(study, log).compute(brief_html)

    def is_shown(episode):
        return base64.b64encode(study.image(episode.test.image)).decode() in html

    assert is_shown(study.episodes.practice[0])
    assert not any(map(is_shown, study.episodes.pool))


def test_a_lesson_is_shown_once_the_study_has_closed_and_stays_text(workspace):
    study = fake_study(
        workspace, log := open_log(workspace), pool=2, groups=["CG-NoExp", "EX-Lesson"]
    )
    lesson = Lesson((Card(Rule("rare-answer"), False, (), "<b>Rare</b> means wrong"),), True)
    taught = replace(study, manifest=replace(study.manifest, lesson=lesson))
    assert "means wrong" not in LiveResults(taught, log).compute(brief_html)
    log.set_state(study, "closed")
    assert "&lt;b&gt;Rare&lt;/b&gt; means wrong" in LiveResults(taught, log).compute(brief_html)


def test_the_brief_is_only_written_as_a_page(workspace, tmp_path):
    study = fake_study(workspace, log := open_log(workspace), pool=2)
    with pytest.raises(UserError, match=r"must end in \.html"):
        export_study(LiveResults(study, log), tmp_path / "brief.csv", brief=True)
