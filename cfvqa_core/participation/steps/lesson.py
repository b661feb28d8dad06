"""The lesson's cards, and the reminder of them that stays beside each test."""

from dataclasses import dataclass

from cfvqa_core.participation.log.schema import Turn
from cfvqa_core.participation.steps.step import Reading, Screen, Visit, answered
from cfvqa_core.participation.wording import card_text, lesson_ending
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.lesson import Card, Lesson


def lesson_for(study: Study, group: str) -> Lesson | None:
    is_taught = study.settings.group_table[group].examples == "lesson"
    return study.manifest.lesson if is_taught else None


@dataclass(frozen=True)
class LessonCards(Reading):
    key = "lesson"
    lesson: Lesson

    def content(self, visit: Visit) -> Screen:
        return {
            "cards": [_card(visit, card) for card in self.lesson.cards],
            "ending": lesson_ending(self.lesson, visit.words),
        }


def reminder(visit: Visit, turn: Turn) -> Screen:
    """Every card, in the same words each time: which of them applies is for the person to see."""
    lesson = lesson_for(visit.study, turn.group)
    if not (lesson and lesson.cards):
        return {}
    content = {
        "rules": [_text(visit, card) for card in lesson.cards],
        "ending": lesson_ending(lesson, visit.words),
    }
    if lesson.uses_rarity:
        is_rare = turn.episode in lesson.rare
        content["rarity"] = visit.words.say("lesson.rare" if is_rare else "lesson.common")
    return {"reminder": content}


def _card(visit: Visit, card: Card) -> Screen:
    examples = [answered(visit, each.panel) | {"truth": each.truth} for each in card.examples]
    return {"text": _text(visit, card), "examples": examples}


def _text(visit: Visit, card: Card) -> str:
    return card_text(card, visit.words, visit.settings.languages[0])
