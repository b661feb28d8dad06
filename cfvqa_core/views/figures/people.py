"""How many came, consented, finished and were analysed."""

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules, arrivals, comments, people_by_arm
from cfvqa_core.participation.assignment import arms
from cfvqa_core.views.figures.figure import Figure


def figures(live: LiveResults, rules: Rules) -> list[Figure]:
    names: dict[str | None, str] = {None: "All"}
    for arm, groups in arms(live.study.settings).items():
        names[arm] = live.study.labels.get(arm) or f"{arm}: {', '.join(groups)}"
    rows = []
    for counts in people_by_arm(live, rules):
        arm = counts.pop("arm")
        rows.append({"Group": names[arm], **_cells(counts)})
    return [
        Figure(
            "At the door",
            "People get a group only when they consent.",
            [_cells(arrivals(live))],
            follows_filters=False,
        ),
        Figure(
            "After consent",
            "Consented is the sum of the next four. Everyone who did not withdraw is excluded or analysed.",
            rows,
        ),
    ]


def organiser_figures(live: LiveResults, rules: Rules) -> list[Figure]:
    quotes = [(text, "") for text in comments(live)]
    said = Figure("Comments", "Only you see these.", quotes=quotes, follows_filters=False)
    return [*figures(live, rules), said] if quotes else figures(live, rules)


def _cells(counts: dict[str, int]) -> dict[str, str]:
    return {name.replace("_", " ").capitalize(): f"{count:,}" for name, count in counts.items()}
