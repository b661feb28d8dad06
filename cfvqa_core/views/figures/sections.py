"""The sections of the results, in order, as each kind of reader gets them."""

from collections.abc import Callable

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules
from cfvqa_core.study.settings import Settings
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


def sections(settings: Settings, organiser: bool) -> dict[str, Section]:
    """Only the organiser's hold free text, or figures about very few people's replies."""
    found: dict[str, Section] = {"Differences": differences.figures, "Insight": insight.figures}
    if settings.confidence:
        found["Confidence"] = confidence.figures
    found |= {"Patterns": patterns.figures, "Episodes": episodes.figures}
    if questions.to_show(settings, organiser):
        found["Questions"] = questions.organiser_figures if organiser else questions.figures
    return found | {"People": people.organiser_figures if organiser else people.figures}
