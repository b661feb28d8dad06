"""Who came and was analysed, and which episodes those people got right and wrong."""

from typing import Any

from cfvqa_core.analysis.accuracy import episodes_by_ease
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules, arrivals, comments, exclusions, people_by_arm
from cfvqa_core.authoring.references import trivial_scores
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.participation.assignment import arms
from cfvqa_core.study.frozen import Study
from cfvqa_core.views.cards import Card, card_of_test
from cfvqa_core.views.study_report.figures import ACCURACY, ResultFigure
from cfvqa_core.views.wording import DASH, EXCLUDED, percent

MOST_LISTED = 200
SHOWN = 4


def attendance_figures(live: LiveResults, rules: Rules) -> list[ResultFigure]:
    names: dict[str | None, str] = {None: "All"}
    for arm, groups in arms(live.study.settings).items():
        names[arm] = live.study.labels.get(arm) or f"{arm}: {', '.join(groups)}"
    rows = []
    for counts in people_by_arm(live, rules):
        arm = counts.pop("arm")
        rows.append({"Group": names[arm], **_cells(counts)})
    return [
        ResultFigure(
            "At the door",
            "People get a group only when they consent.",
            table=[_cells(arrivals(live))],
            follows_filters=False,
        ),
        ResultFigure(
            "After consent",
            "Consented is the sum of the next four. Everyone who did not withdraw is excluded or analysed.",
            table=rows,
        ),
    ]


def people_figures(live: LiveResults, rules: Rules) -> list[ResultFigure]:
    found = attendance_figures(live, rules)
    if left_out := live.shared(exclusions, rules):
        rows = [_exclusion(person) for person in left_out[:MOST_LISTED]]
        latest = f" These are the latest {MOST_LISTED}." if len(left_out) > MOST_LISTED else ""
        found.append(
            ResultFigure("Who was excluded, and why", f"Only you see this.{latest}", table=rows)
        )
    if quotes := [(text, "") for text in comments(live)]:
        found.append(
            ResultFigure("Comments", "Only you see these.", quotes=quotes, follows_filters=False)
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


def episode_figures(live: LiveResults, rules: Rules) -> list[ResultFigure]:
    """No episode is in two of them."""
    study, ranked = live.study, episodes_by_ease(live, rules)
    found, misleading = [], []
    for title, predicted in zip(
        task_named(study.settings.task).mistakes, (True, False), strict=True
    ):
        missed = [
            row
            for row in reversed(ranked)
            if row["outcome"] != predicted and row["hits"] < row["responses"]
        ][:SHOWN]
        misleading += missed
        cards = [_test_card(study, row, right=False) for row in missed]
        found.append(ResultFigure(title, cards=cards, when_empty="Nobody has, so far."))
    easy = [row for row in ranked if 2 * row["hits"] > row["responses"] and row not in misleading]
    trivial = [
        {"Rule": rule.capitalize(), ACCURACY: percent(score)}
        for rule, score in trivial_scores(study.episodes.pool).items()
    ]
    return [
        *found,
        ResultFigure(
            "Easiest to predict",
            cards=[_test_card(study, row, right=True) for row in easy[:SHOWN]],
            when_empty="No other episode has been predicted rightly by most people, so far.",
        ),
        ResultFigure(
            "What trivial rules score on this pool",
            "People show insight only as far as they beat these.",
            table=trivial,
            follows_filters=False,
        ),
    ]


def _test_card(study: Study, row: dict[str, Any], right: bool) -> Card:
    people = row["hits"] if right else row["responses"] - row["hits"]
    title = f"{people:,} of {row['responses']:,} predicted {'rightly' if right else 'wrongly'}"
    return card_of_test(study.image, study.by_id[row["episode"]], title)
