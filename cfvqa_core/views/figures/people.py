"""How many came, consented, finished and were analysed."""

from typing import Any

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules, arrivals, comments, exclusions, people_by_arm
from cfvqa_core.participation.assignment import arms
from cfvqa_core.views.figures.figure import Figure
from cfvqa_core.views.wording import DASH, EXCLUDED

MOST_LISTED = 200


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
    found = figures(live, rules)
    if left_out := live.shared(exclusions, rules):
        rows = [_exclusion(person) for person in left_out[:MOST_LISTED]]
        latest = f" These are the latest {MOST_LISTED}." if len(left_out) > MOST_LISTED else ""
        found.append(Figure("Who was excluded, and why", f"Only you see this.{latest}", rows))
    if quotes := [(text, "") for text in comments(live)]:
        found.append(
            Figure("Comments", "Only you see these.", quotes=quotes, follows_filters=False)
        )
    return found


def _exclusion(person: dict[str, Any]) -> dict[str, str]:
    reasons = ", ".join(EXCLUDED[rule] for rule in person["reasons"])
    return {
        "Person": f"p{person['participant']}",
        "Id in their link": person["external_id"] or DASH,
        "Excluded": ": ".join(filter(None, (reasons, person["excluded_because"]))),
    }


def _cells(counts: dict[str, int]) -> dict[str, str]:
    return {name.replace("_", " ").capitalize(): f"{count:,}" for name, count in counts.items()}
