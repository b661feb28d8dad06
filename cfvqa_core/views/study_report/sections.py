"""The sections of a study's results as each kind of reader gets them, and the report of them all."""

import datetime
from collections.abc import Callable

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules, study_rules
from cfvqa_core.participation.log.identity import readable_studies
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.frozen import Study
from cfvqa_core.views.document import Document, Section
from cfvqa_core.views.methods import methods
from cfvqa_core.views.study_report import groups, learning, patterns, people, questions
from cfvqa_core.views.study_report.figures import (
    ResultFigure,
    marked,
)
from cfvqa_core.views.summary import summarise

Figures = Callable[[LiveResults, Rules], list[ResultFigure]]


def sections(live: LiveResults, organiser: bool) -> dict[str, Figures]:
    """Only the organiser's hold free text, or figures about very few people's replies.

    Other readers may yet take part, and could tell a colleague's reply from a chart that moves as
    they finish. So they get tests and replies only once the study has closed.
    """
    is_over = open_log(live.study.workspace).status(live.study).state == "closed"
    settings, found = live.study.settings, dict[str, Figures]()
    if settings.before and settings.task == "correctness":
        found["Learning"] = (
            learning.figures if organiser or is_over else learning.figures_without_texts
        )
    if len(settings.groups) > 1 or not settings.before:
        found["Differences"] = groups.difference_figures
    found["Insight"] = patterns.insight_figures
    if settings.confidence:
        found["Confidence"] = patterns.confidence_figures
    found["Patterns"] = patterns.pattern_figures
    may_see_tests = organiser or (is_over and not _tests_are_in_use(live.study))
    found["Episodes"] = people.episode_figures if may_see_tests else _tests_held_back
    if questions.to_show(live.study, organiser):
        public = questions.figures if is_over else _replies_held_back
        found["Questions"] = questions.organiser_figures if organiser else public
    return found | {"People": people.people_figures if organiser else people.attendance_figures}


def report_html(live: LiveResults) -> str:
    """One file to pass on, so it holds only what a stakeholder may see."""
    study, rules, summary = live.study, study_rules(live), live.shared(summarise)
    headline = marked(live.shared(groups.headline_figures, rules), live.simulated)
    shown = [
        Section(title=name, figures=marked(live.shared(figures, rules), live.simulated))
        for name, figures in sections(live, organiser=False).items()
    ]
    document = Document(
        "Do people understand the model?",
        byline(study),
        summary.notices,
        summary.overviews,
        [Section(figures=headline), *shown, Section(title="Methods", summary=methods(study))],
    )
    return document.as_file(f"{study.name}: results{' (simulated)' if live.simulated else ''}")


def byline(study: Study) -> str:
    return f"{study.name} · {datetime.date.today().isoformat()} · {study.made_with}"


def tests_of(study: Study) -> set[tuple[str, str]]:
    """Each one's image and question, which are the same in a copy or a rebuild."""
    return {(episode.test.image, episode.test.question) for episode in study.episodes.pool}


def _tests_are_in_use(study: Study) -> bool:
    """Whether an open study, such as a copy of this one, has any of its tests."""
    log = open_log(study.workspace)
    return any(
        log.status(other).state == "open" and tests_of(other) & tests_of(study)
        for other in readable_studies(study.workspace)
    )


def _tests_held_back(*_: object) -> list[ResultFigure]:
    why = (
        "These are held back until the study has closed, and while another open study has the "
        "same tests, because you or other readers may yet take part."
    )
    return [ResultFigure("Tests and their outcomes", when_empty=why, follows_filters=False)]


def _replies_held_back(*_: object) -> list[ResultFigure]:
    why = "These are held back until the study has closed, so that nobody's reply can be told."
    return [ResultFigure("Replies to questions", when_empty=why, follows_filters=False)]
