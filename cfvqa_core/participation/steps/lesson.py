"""The lesson's cards, the reminder of them beside a test, and its drills."""

from dataclasses import dataclass

from cfvqa_core.participation.steps.step import Reading, Screen, Visit, answered, unanswered
from cfvqa_core.participation.wording import caption, card_text, lesson_ending
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.lesson import Card, Drill, Lesson


def lesson_for(study: Study, group: str) -> Lesson | None:
    is_taught = group and study.settings.group_table[group].examples == "lesson"
    return study.manifest.lesson if is_taught else None


@dataclass(frozen=True)
class LessonCards(Reading):
    key = "lesson"
    lesson: Lesson
    drilled: bool

    def content(self, visit: Visit) -> Screen:
        return {
            "drilled": self.drilled,
            "cards": [_card(visit, card) for card in self.lesson.cards],
            "ending": lesson_ending(self.lesson, visit.words),
        }


def reminder(visit: Visit, episode: str, group: str) -> Screen:
    """Every card, in the same words each time: which of them applies is for the person to see."""
    lesson = lesson_for(visit.study, group)
    if not (lesson and lesson.cards) or visit.settings.group_table[group].drilled:
        return {}
    content = {
        "rules": [_text(visit, card) for card in lesson.cards],
        "ending": lesson_ending(lesson, visit.words),
    }
    return {"reminder": content | _rarity(visit, lesson, episode in lesson.rare)}


def drill_panels(visit: Visit, lesson: Lesson, drill: Drill) -> Screen:
    """A drill is a test alone."""
    test = unanswered(visit, drill.panel) | {"truth": drill.truth}
    return {"original": None, "examples": [], "test": test | _rarity(visit, lesson, drill.rare)}


def drill_explanation(visit: Visit, lesson: Lesson, drill: Drill) -> Screen:
    """The card that applied, and the edit that changes the answer, where there are such."""
    told: Screen = {}
    if lesson.cards:
        card = lesson.card_for_drill(drill)
        told["card"] = {
            "number": lesson.number_of(card),
            "text": _text(visit, card) if card else lesson_ending(lesson, visit.words),
            "exception": (card.expect if card else lesson.otherwise) != drill.outcome,
        }
    if edited := drill.counterfactual:
        said = {"caption": caption(edited, "boxes", visit.words)}
        told["counterfactual"] = answered(visit, edited) | said
    return told


def _rarity(visit: Visit, lesson: Lesson, is_rare: bool) -> Screen:
    if not lesson.uses_rarity:
        return {}
    return {"rarity": visit.words.say("lesson.rare" if is_rare else "lesson.common")}


def _card(visit: Visit, card: Card) -> Screen:
    examples = [answered(visit, each.panel) | {"truth": each.truth} for each in card.examples]
    return {"text": _text(visit, card), "examples": examples}


def _text(visit: Visit, card: Card) -> str:
    return card_text(card, visit.words, visit.settings.languages[0])
