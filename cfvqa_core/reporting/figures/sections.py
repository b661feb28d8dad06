"""The sections of the results, in order."""

from collections.abc import Callable

from cfvqa_core.analysis.exclusions import Rules
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.reporting.figures import differences, episodes, insight, patterns, people
from cfvqa_core.reporting.figures.figure import Figure

SECTIONS: dict[str, Callable[[LiveResults, Rules], list[Figure]]] = {
    "Differences": differences.figures,
    "Insight": insight.figures,
    "Patterns": patterns.figures,
    "Episodes": episodes.figures,
    "People": people.figures,
}
