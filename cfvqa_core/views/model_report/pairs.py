"""The section on pairs: whether a model notices that an object is gone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from cfvqa_core.datasets.text import nouns
from cfvqa_core.evaluation import scores
from cfvqa_core.evaluation.records import ModelResult, Report
from cfvqa_core.evaluation.scores import AnsweredPair, Estimate, answered_pairs, score_pairs
from cfvqa_core.views.document import Figure, Section
from cfvqa_core.views.model_report.figures import reply_card, shares_chart, varied
from cfvqa_core.views.model_report.looking import variation_sentences
from cfvqa_core.views.model_report.names import likely_range
from cfvqa_core.views.wording import count_of

MOST_OBJECTS = 12
MOST_SHOWN = 6  # pairs under one heading


def has_pairs(report: Report) -> bool:
    return any(question.about.pair for question in report.questions)


def pair_figures(report: Report, result: ModelResult) -> dict[str, Any]:
    """For JSON. A rate that could not be measured is None."""
    found = score_pairs(answered_pairs(scores.answered(report.questions, result.replies)))
    rates = {
        "still_sees": found.still_sees,
        "sham_changes": found.sham_changes,
        "others_change": found.others_change,
    }
    return {
        "count": len(found.pairs),
        "seen": sum(pair.was_seen for pair in found.pairs),
        **{name: rate and rate.value for name, rate in rates.items()},
        "intervals": {name: rate and [rate.low, rate.high] for name, rate in rates.items()},
    }


def pairs_section(report: Report, result: ModelResult) -> Section:
    tab, title = "Pairs", "Does it notice that an object is gone?"
    found = score_pairs(answered_pairs(scores.answered(report.questions, result.replies)))
    still, sham, others = found.still_sees, found.sham_changes, found.others_change
    if not found.pairs:
        return Section(tab, title, "This cannot be told, since no pair has all of its replies.")
    if not (still and sham):
        none = f"It is right about none of the {count_of(len(found.pairs), 'photo')} before the removal"
        return Section(tab, title, f"{none}, so this cannot be told.")
    seen = [pair for pair in found.pairs if pair.was_seen]
    sentences = [
        f"It still sees the object in {round(still.value * len(seen))} of the "
        f"{count_of(len(seen), 'photo')} where it saw it at first: {_in_words(still)}.",
        f"The same hole filled elsewhere changes {_in_words(sham)} of its answers.",
    ]
    rates = {"Still sees what is gone": still, "Changed by the sham": sham}
    if others:
        sentences.append(f"It changes its mind about another object in {_in_words(others)}.")
        rates["Changed on another object"] = others
    figures = [
        Figure(
            "Removing the object, and its two controls",
            "A model that looks at the object is near 0% on all three. One that answers from the rest "
            "of the scene still sees it. Where the sham changes many answers, the model is upset by any "
            "edit, and its noticing means little. Each line is a 95% interval.",
            shares_chart(rates, "Share of pairs"),
        ),
        *_before_and_after("It still sees these", [pair for pair in seen if pair.still_sees]),
        _by_object(seen),
        *_before_and_after("It noticed these", [pair for pair in seen if pair.removed[1].correct]),
    ]
    summary = " ".join([*sentences, *variation_sentences(report, result)])
    return Section(tab, title, summary, figures, opens_first=True)


def _in_words(rate: Estimate) -> str:
    return f"{rate.value:.0%} (likely {likely_range(rate)})"


def _by_object(seen: Sequence[AnsweredPair]) -> Figure:
    groups = defaultdict(list)
    for pair in seen:
        groups[nouns.spoken(pair.object)].append(pair)
    ranked = sorted(groups, key=lambda name: (-sum(p.still_sees for p in groups[name]), name))
    rates = {name: rate for name in ranked if (rate := score_pairs(groups[name]).still_sees)}
    return Figure(
        "Which objects it still sees",
        f"Of {count_of(len(rates), 'object')}, those that it most often still sees come first.",
        shares_chart(dict(list(rates.items())[:MOST_OBJECTS]), "Still sees it"),
    )


def _before_and_after(heading: str, pairs: Sequence[AnsweredPair]) -> Iterator[Figure]:
    shown = varied(((pair.original[0], pair) for pair in pairs), MOST_SHOWN)
    cards = [
        reply_card(question, {"Model": reply}, when)
        for _, pair in shown
        for when, (question, reply) in (("Before", pair.original), ("After", pair.removed))
    ]
    if cards:
        yield Figure(f"{heading} ({len(pairs)})", cards=cards)
