"""Replies to the organiser's questions, by group, and accuracy by what people chose before."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from cfvqa_core.analysis import replies
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules, study_rules
from cfvqa_core.analysis.replies import EVERYONE, FEWEST_SHOWN, LANGUAGE, Counts, large_enough
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.questions import Question, in_language
from cfvqa_core.views import charts
from cfvqa_core.views.study_report.figures import (
    ResultFigure,
    accuracy_chart,
    accuracy_dot,
    dot,
    group_series,
)
from cfvqa_core.views.wording import count_of, quoted

_PRIVACY = (
    f"So that nobody can be recognised, nothing is shown about fewer than {FEWEST_SHOWN} people."
)


def to_show(study: Study, organiser: bool) -> list[Question]:
    """The language that people used counts as a choice made before."""
    languages = study.settings.languages
    shown = [each for each in study.settings.questions if organiser or each.kind != "text"]
    if len(languages) > 1:
        shown.append(Question(id=LANGUAGE, kind="choice", text="Language", options=[*languages]))
    return shown


def organiser_figures(live: LiveResults, rules: Rules) -> list[ResultFigure]:
    return _figures(live, rules, to_show(live.study, organiser=True), fewest=1)


def figures(live: LiveResults, _: Rules) -> list[ResultFigure]:
    """For stakeholders. Their filters do not apply, or two views could differ by one person."""
    shown = to_show(live.study, organiser=False)
    return [
        replace(
            figure,
            caption=f"{figure.caption} {_PRIVACY}",
            when_empty="Too few people have replied alike for this to be shown.",
            follows_filters=False,
        )
        for figure in _figures(live, study_rules(live), shown, FEWEST_SHOWN)
    ]


def _figures(
    live: LiveResults, rules: Rules, questions: list[Question], fewest: int
) -> list[ResultFigure]:
    language, found = live.study.settings.languages[0], []
    labels = live.study.labels | {EVERYONE: "Everyone"}
    for question in questions:
        text = in_language(question.text, language, language)
        if question.kind == "text":
            written = replies.written_replies(live, rules, question.id)
            quotes = [(reply, labels.get(arm, arm)) for arm, reply in written]
            found.append(
                ResultFigure(text, "Only you see these. The export has them all.", quotes=quotes)
            )
            continue
        options = question.choices(language, language)
        counts = replies.count_replies(live, rules, question.id)
        if question.kind == "scale":
            found.append(_scale(live, text, options, bool(question.options), counts, fewest))
            continue
        found.append(_choice(live, text, options, counts, fewest))
        if question.when == "before":
            found.append(_accuracy(live, rules, question.id, text, options, counts, fewest))
    return found


def _named(
    live: LiveResults, counts: Mapping[str, Counts]
) -> tuple[charts.Series, dict[str, Counts]]:
    """The series of a chart of replies, and the counts under their names."""
    if EVERYONE in counts:
        return charts.Series(("Everyone",)), {"Everyone": counts[EVERYONE]}
    return group_series(live.study), {live.study.labels[code]: own for code, own in counts.items()}


def _choice(
    live: LiveResults, text: str, options: list[str], counts: Mapping[str, Counts], fewest: int
) -> ResultFigure:
    replied = [own for own in counts.values() if large_enough(own, fewest=1)]
    if not all(large_enough(own, fewest) for own in replied):  # or a group would look silent
        counts = {EVERYONE: sum(map(Counter, counts.values()), Counter())}
    series, by_name = _named(live, counts)
    rows = [
        {"label": option, "series": name, "value": own[option]}
        for name, own in by_name.items()
        for option in options
        if option in large_enough(own, fewest)
    ]
    chart = charts.counts(_in_rows(options, rows), series)
    return ResultFigure(text, "The people who are counted in the results.", chart.of(rows))


def _scale(
    live: LiveResults,
    text: str,
    steps: list[str],
    worded: bool,
    counts: Mapping[str, Counts],
    fewest: int,
) -> ResultFigure:
    series, by_name = _named(live, counts)
    rows, people = [], 0
    for name, own in by_name.items():
        mean = replies.scale_mean(own, steps)
        if mean and mean.people >= fewest:
            rows += dot(name, mean.value, mean.low, mean.high)
            people += mean.people
    last = len(steps)
    ends = f"1 ({steps[0]}) to {last} ({steps[-1]})" if worded else f"1 to {last}"
    caption = (
        f"The mean reply of {count_of(people, 'person', 'people')} on a scale from {ends}, with 95% "
        "intervals."
    )
    return ResultFigure(
        text, caption, charts.groups(series, "Mean reply", ".1f", None, ends=(1, last)).of(rows)
    )


def _accuracy(
    live: LiveResults,
    rules: Rules,
    question: str,
    text: str,
    options: list[str],
    counts: Mapping[str, Counts],
    fewest: int,
) -> ResultFigure:
    by_reply, rows = replies.accuracy_by_reply(live, rules, question), []
    for place, (code, label) in enumerate(live.study.labels.items()):
        own = {reply: results[place] for reply, results in by_reply.items()}
        # Someone may have replied, and not yet have answered an episode in this group.
        with_responses = {reply: result.participants for reply, result in own.items()}
        who_replied = counts.get(code) or counts.get(EVERYONE, {})
        shown = large_enough(with_responses, fewest) & large_enough(who_replied, fewest)
        for option in options:
            if option in shown:
                rows += accuracy_dot(own[option], option, series=label)
    return ResultFigure(
        f"Accuracy by {quoted(text)}",
        "People were not assigned to these replies, and each has few people, so read this as a hint.",
        accuracy_chart(_in_rows(options, rows), group_series(live.study)).of(rows),
    )


def _in_rows(options: list[str], rows: list[dict[str, object]]) -> tuple[str, ...]:
    shown = {row["label"] for row in rows}
    return tuple(option for option in options if option in shown)
