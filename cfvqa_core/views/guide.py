"""The guide that people keep: one page on when to trust a model, with its cards and pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cfvqa_core.base.markup import data_url, render
from cfvqa_core.datasets.images import light_copy
from cfvqa_core.participation.catalogue import Words
from cfvqa_core.participation.wording import card_text, condition
from cfvqa_core.study.lesson import Card, Lesson

SIDE = 480  # pixels
LONGEST_TEXT = 110  # characters of a question or a reply, so that four cards fit on a sheet


@dataclass(frozen=True)
class Guide:
    model: str
    dataset: str
    lesson: Lesson
    """Its cards have only the examples that may be shown."""
    images: Mapping[str, bytes]
    first_language: str = "en"
    """For a reworded card that lacks the reader's."""


def guide_html(guides: Sequence[Guide], words: Words) -> str:
    """A file of its own, in which each guide prints on one sheet."""
    sheets = [
        {
            "about": words.say("guide.about", model=guide.model, dataset=guide.dataset),
            "cards": [_card(guide, card, words) for card in guide.lesson.cards],
            "ending": _ending(guide.lesson, words),
        }
        for guide in guides
    ]
    return render("views/templates/guide.html", sheets=sheets, words=words)


def _card(guide: Guide, card: Card, words: Words) -> dict[str, object]:
    advice = "guide.right" if card.expect else "guide.wrong"
    text = words.say(advice, condition=condition(card.rule, words))
    right, total = guide.lesson.record(card)
    examples = [
        {
            "picture": data_url(light_copy(guide.images[each.panel.image], SIDE)),
            "question": _shortened(each.panel.question),
            "reply": _shortened(each.panel.answer),
            "truth": _shortened(each.truth),
        }
        for each in card.examples
    ]
    return {
        "trusts": card.expect,
        "text": card_text(card, words, guide.first_language) if card.text else text,
        "record": words.say("guide.record", right=right, total=total) if total else "",
        "examples": examples,
    }


def _ending(lesson: Lesson, words: Words) -> str:
    if not lesson.cards:
        return words.say("lesson.nothing_found")
    advice = words.say("guide.otherwise_right" if lesson.otherwise else "guide.otherwise_wrong")
    right, total = lesson.record(None)
    return f"{advice} {words.say('guide.record', right=right, total=total)}" if total else advice


def _shortened(text: str) -> str:
    """Its middle is left out, since a long reply may begin or end with its answer."""
    text, half = " ".join(text.split()), LONGEST_TEXT // 2
    return text if len(text) <= LONGEST_TEXT else f"{text[:half]} … {text[-half:]}"
