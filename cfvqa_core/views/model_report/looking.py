"""The sections on whether a model looks at the image, and at the right thing in it."""

from collections import Counter
from collections.abc import Sequence

from cfvqa_core.counterfactuals.record import Cause
from cfvqa_core.evaluation import scores
from cfvqa_core.evaluation.records import ModelResult, Probe, Report
from cfvqa_core.evaluation.scores import Answered, Estimate
from cfvqa_core.study.episodes import Panel
from cfvqa_core.views.document import Figure, Section
from cfvqa_core.views.model_report.figures import (
    ReportCard,
    gallery,
    models_chart,
    removal_card,
    reply_card,
    shares_chart,
)
from cfvqa_core.views.model_report.names import KINDS, in_questions
from cfvqa_core.views.wording import count_of, shortened

MOST_ALIKE = 3
MOST_SURPRISES = 4
CAUSES: dict[Cause, str] = {
    "object": "The object mattered",
    "damage": "Any damage upsets this model",
    "unclear": "It is unclear",
    "random": "The model gives another answer with no edit too, so this is no change",
    "no-reply": "It gave no answer, so these are left out of the rates",
}
NOT_ASKED = (
    "This was not tested, since a table of predictions cannot be asked about another picture."
)


def is_table(result: ModelResult) -> bool:
    return bool(result.model["kind"] == "predictions")


def variation(report: Report, result: ModelResult) -> Estimate | None:
    """How often the same picture got another answer."""
    repeats = scores.answered(report.questions, result.repeats)
    return scores.share(
        [reply.changed for _, reply in repeats], [each.photo for each, _ in repeats]
    )


def variation_sentences(report: Report, result: ModelResult) -> list[str]:
    refused = ["Its server refused a temperature of 0."] * bool(
        result.model.get("temperature_refused")
    )
    if not (varies := variation(report, result)):
        return refused
    return [
        *refused,
        f"Asked again about the same picture, it gave another answer on {varies.value:.0%} of "
        f"{in_questions(varies.questions)}.",
    ]


def blank_accuracy(report: Report, result: ModelResult) -> Estimate | None:
    return scores.accuracy(scores.answered(report.questions, result.blank_replies))


def looking_section(report: Report, result: ModelResult) -> Section:
    pairs = scores.answered(report.questions, result.replies)
    blanks = result.blank_replies
    seeing, blind = scores.accuracy(pairs[: len(blanks)]), blank_accuracy(report, result)
    gain = scores.difference(report.questions, blanks, result.replies)
    figures, summary = [], "It has not been asked with a blank image yet."
    if is_table(result):
        summary = NOT_ASKED
    elif result.blank_error:
        summary = f"It could not be asked with a blank image. {result.blank_error}"
    elif seeing and blind and gain:
        verdict = "Yes." if gain.low > 0 else "There is no clear sign that the image helps it."
        summary = (
            f"{verdict} With a blank image it is right on {blind.value:.0%} of "
            f"{in_questions(blind.questions)}, "
            f"against {seeing.value:.0%} with the real one."
        )
        blind_pairs = scores.answered(report.questions, blanks)
        figures.append(_blank_figure(pairs[: len(blanks)], blind_pairs, not report.is_out_of_date))
    elif blanks:
        summary = "This cannot be told, since every question that was tried is set apart."
    figures += _alike_figures(pairs)
    summary = " ".join([summary, *variation_sentences(report, result)])
    return Section("Looking", "Does it look at the image?", summary, figures)


def _blank_figure(seeing: Sequence[Answered], blind: Sequence[Answered], is_known: bool) -> Figure:
    by_kind = {
        name: scores.accuracy_by(pairs, lambda question: KINDS[question.kind])
        for name, pairs in (("Real image", seeing), ("Blank image", blind))
    }
    same = sum(not reply.changed for _, reply in blind)
    return Figure(
        "With the image, and with plain grey in its place",
        "What it scores with a blank image comes from guessing by the question alone."
        + f" On {same / len(seeing):.0%} of questions it gives the same answer either way."
        * is_known,
        models_chart(by_kind),
    )


def _alike_figures(pairs: Sequence[Answered]) -> list[Figure]:
    alike = scores.answered_alike(pairs)
    heading = Figure(
        "Questions that it answers alike whatever the image",
        f"It gives one answer, at least twice wrongly, to {in_questions(len(alike))} of those that were "
        f"asked about {scores.ALIKE_IMAGES} or more images."
        if alike
        else f"None was found. It takes a question asked about {scores.ALIKE_IMAGES} or more images, "
        "with one answer for all that is at least twice wrong.",
    )
    return [heading, *map(_alike_figure, alike[:MOST_ALIKE])]


def _alike_figure(group: Sequence[Answered]) -> Figure:
    (question, reply), wrong = group[0], [pair for pair in group if pair[1].correct is False]
    return Figure(
        caption=f"\u201c{question.text}\u201d It says \u201c{shortened(reply.gist)}\u201d "
        f"all {len(group)} times, "
        f"and is wrong on {len(wrong)}.",
        cards=gallery(wrong),
    )


def change_rates(report: Report, result: ModelResult) -> list[Estimate | None]:
    """On removing the likeliest object, random objects, and the least attended one."""
    photos, rates = [report.questions[probe.row].photo for probe in result.probes], []
    for side in ("most", "at_random", "least"):
        edited = [getattr(probe, side) for probe in result.probes]
        rates.append(scores.change_rate(edited, photos) if all(edited) else None)
    return rates


def objects_section(report: Report, result: ModelResult) -> Section:
    tab, title = "Objects", "Does it look at the right thing?"
    most, at_random, least = change_rates(report, result)
    passed_over = (
        f" Photos passed over, because their edits would show: {result.passed_over}."
        if result.passed_over
        else ""
    )
    if not (most and least):
        if is_table(result):
            return Section(tab, title, NOT_ASKED)
        if not report.request.edits:
            return Section(tab, title, "This was not tested. Ask for some edits to find out.")
        return Section(tab, title, f"No object has been removed.{passed_over}")
    control = (
        f"Random objects, with as many tries, change it {at_random.value:.0%} of the time. "
        if at_random
        else ""
    )
    summary = (
        f"In {count_of(len(result.probes), 'image')}, removing the likeliest object changes its "
        f"answer {most.value:.0%} of the time. {control}The least attended one changes it "
        f"{least.value:.0%} of the time."
    )
    method = (
        "Questions are preferred whose object can be removed so that it does not show. Objects are "
        f"ranked by the model's own {result.attention} attention. The likeliest is the first of the top "
        "few that can be removed so and changes the answer, or else the first that can, which may "
        f"matter little. Look at the pictures to judge whether these are the right things.{passed_over}"
    )
    if flat := sum(not probe.signal for probe in result.probes):
        method += (
            f" On {count_of(flat, 'image')} the attention had no signal, so the ranks mean nothing."
        )
    rates = {"Likeliest object": most, "Random objects": at_random, "Least attended": least}
    chart = shares_chart({name: rate for name, rate in rates.items() if rate}, "Answer changed")
    figures = [Figure("How often the answer changes", method, chart), *_causes(result.probes)]
    return Section(tab, title, summary, figures + _edit_galleries(report, result))


def _causes(probes: Sequence[Probe]) -> list[Figure]:
    counts = Counter(probe.most.edit.cause for probe in probes if probe.most.edit)
    rows = [
        {"What the controls say": words, "Images": str(counts[cause])}
        for cause, words in CAUSES.items()
        if counts[cause]
    ]
    caption = (
        "Where removing the likeliest object gave another answer, the same hole was filled in a second "
        "way, and the same shape was filled elsewhere."
    )
    return [Figure("The object, or the damage?", caption, table=rows)] if rows else []


def _edit_galleries(report: Report, result: ModelResult) -> list[Figure]:
    def having(side: str, changed: bool, *causes: Cause | None) -> list[tuple[Probe, Panel]]:
        panels = ((probe, getattr(probe, side)) for probe in result.probes)
        return [
            (probe, panel)
            for probe, panel in panels
            if panel.edit.changed is changed and panel.edit.cause in causes
        ]

    cases = {
        "Surprising: an irrelevant object changed the answer": having("least", True, None, *CAUSES),
        "The answer held without the likeliest object that could be removed": having(
            "most", False, None
        ),
        "The answer changed, but perhaps only for the damage": having(
            "most", True, "damage", "unclear"
        ),
        "As expected: the answer went with the object": having("most", True, "object", None),
    }
    return [
        Figure(
            f"{heading} ({len(found)})",
            cards=[
                card
                for probe, panel in found[:MOST_SURPRISES]
                for card in _before_and_after(report, result, probe, panel)
            ],
        )
        for heading, found in cases.items()
        if found
    ]


def _before_and_after(
    report: Report, result: ModelResult, probe: Probe, edited: Panel
) -> tuple[ReportCard, ReportCard]:
    question, replies = report.questions[probe.row], {"Model": result.replies[probe.row]}
    return reply_card(question, replies, "Before"), removal_card(question, edited)
