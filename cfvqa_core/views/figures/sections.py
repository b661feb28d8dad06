"""The sections of the results, in order, as each kind of reader gets them."""

from collections.abc import Callable

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules
from cfvqa_core.participation.log.identity import readable_studies
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.frozen import Study
from cfvqa_core.views.figures import (
    confidence,
    differences,
    episodes,
    insight,
    patterns,
    people,
    questions,
)
from cfvqa_core.views.figures.figure import Figure

Section = Callable[[LiveResults, Rules], list[Figure]]


def sections(live: LiveResults, organiser: bool) -> dict[str, Section]:
    """Only the organiser's hold free text, or figures about very few people's replies.

    Other readers may yet take part, and could tell a colleague's reply from a chart that moves as
    they finish. So they get tests and replies only once the study has closed.
    """
    settings = live.study.settings
    is_over = open_log(live.study.workspace).status(live.study).state == "closed"
    found: dict[str, Section] = {"Differences": differences.figures, "Insight": insight.figures}
    if settings.confidence:
        found["Confidence"] = confidence.figures
    found["Patterns"] = patterns.figures
    may_see_tests = organiser or (is_over and not _tests_are_in_use(live.study))
    found["Episodes"] = episodes.figures if may_see_tests else _tests_held_back
    if questions.to_show(settings, organiser):
        public = questions.figures if is_over else _replies_held_back
        found["Questions"] = questions.organiser_figures if organiser else public
    return found | {"People": people.organiser_figures if organiser else people.figures}


def _tests_are_in_use(study: Study) -> bool:
    """Whether an open study, such as a copy of this one, has any of its tests."""

    def tests_of(each: Study) -> set[tuple[str, str]]:
        return {(episode.test.image, episode.test.question) for episode in each.episodes.pool}

    log = open_log(study.workspace)
    return any(
        log.status(other).state == "open" and tests_of(other) & tests_of(study)
        for other in readable_studies(study.workspace)
    )


def _tests_held_back(*_: object) -> list[Figure]:
    why = (
        "These are held back until the study has closed, and while another open study has the "
        "same tests, because you or other readers may yet take part."
    )
    return [Figure("Tests and their outcomes", "", when_empty=why, follows_filters=False)]


def _replies_held_back(*_: object) -> list[Figure]:
    why = "These are held back until the study has closed, so that nobody's reply can be told."
    return [Figure("Replies to questions", "", when_empty=why, follows_filters=False)]
