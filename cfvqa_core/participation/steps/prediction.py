"""The steps that take a guess, the instructions and lesson that lead up to them, and feedback."""

from dataclasses import dataclass

from cfvqa_core.participation.log.schema import DRILLS, SCORED, Turn
from cfvqa_core.participation.steps.step import (
    Reading,
    Screen,
    Stop,
    Visit,
    answered,
    episode_panels,
    images_in,
    question_asked,
    unanswered,
)
from cfvqa_core.participation.wording import caption, card_text, lesson_ending
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.lesson import Card, Drill, Lesson


class OwnInstructions(Reading):
    key = "instructions"

    def content(self, visit: Visit) -> Screen:
        return {"text": visit.own_text(visit.settings.instructions)}


@dataclass(frozen=True)
class Instructions(Reading):
    """How an episode works, illustrated by the first practice as this group is shown it."""

    key = "introduction"
    group: str
    """Nothing for an episode with no explanation."""

    def content(self, visit: Visit) -> Screen:
        blocks = list(dict.fromkeys(turn.group for turn in visit.plan))
        source = visit.source_of(self.group)
        sample = visit.study.by_id[visit.plan[0].episode]
        return {
            "part": blocks.index(self.group) + 1 if self.group else 1,
            "parts": len(blocks),
            "about_examples": visit.words.say(f"examples.{source}.about"),
        } | episode_panels(visit, sample, self.group)


@dataclass(frozen=True)
class Part(Reading):
    """What comes next: the before-test, the drills, or the after-test."""

    key = "part"
    name: str
    rounds: int

    def content(self, visit: Visit) -> Screen:
        return {
            "title": visit.words.say(f"parts.{self.name}.title"),
            "text": visit.words.say(f"parts.{self.name}.text", rounds=self.rounds),
        }


@dataclass(frozen=True)
class Prediction(Stop):
    stage = "step"
    turn: int
    """Its place in the person's plan."""

    def is_done(self, visit: Visit) -> bool:
        return self.turn < visit.person.turn

    def content(self, visit: Visit) -> Screen:
        now, following = visit.plan[self.turn], visit.plan[self.turn + 1 : self.turn + 2]
        return {
            "turn": self.turn,
            "practice": now.kind == "practice",
            **_place(visit.plan, self.turn),
            **question_asked(visit),
            "check": now.expected or None,
            **_panels(visit, now),
            "preload": [image for turn in following for image in images_in(_panels(visit, turn))],
        }


def feedback(visit: Visit) -> Screen | None:
    """On the person's last answer, if that was to a practice or a drill, and on no other."""
    if not visit.person.turn or visit.plan[visit.person.turn - 1].kind in (*SCORED, "check"):
        return None
    number, guess = max(visit.log.guesses(visit.person.id).items())
    turn, lesson, explanation = visit.plan[number], visit.study.manifest.lesson, {}
    if lesson and turn.kind in DRILLS:
        drill = lesson.drill(turn.episode)
        panel, outcome = drill.panel, drill.outcome
        explanation = _drill_explanation(visit, lesson, drill)
    elif turn.kind == "practice":
        practice = visit.study.by_id[turn.episode]
        panel, outcome = practice.test, practice.outcome
    else:  # another tab has answered a test meanwhile
        return None
    happened = "was" if outcome else "was_not"
    return explanation | {
        "right": guess == outcome,
        "happened": visit.words.say(f"tasks.{visit.settings.task}.{happened}"),
        "answer": panel.answer,
        "confidence": panel.confidence,
        "asked": Prediction(number).content(visit),
    }


def _place(plan: list[Turn], number: int) -> Screen:
    """Practices, drills and scored episodes are each counted apart. A check or a repeat is extra."""
    kind = plan[number].kind
    counted = ("practice",) if kind == "practice" else ("drill",) if kind in DRILLS else SCORED
    done = sum(turn.kind in counted for turn in plan[:number])
    place: Screen = {"number": done + 1, "total": sum(turn.kind in counted for turn in plan)}
    return place | {"drill": kind} if kind in DRILLS else place


def _panels(visit: Visit, turn: Turn) -> Screen:
    lesson, group = visit.study.manifest.lesson, visit.explained_as(turn)
    if lesson and turn.kind in DRILLS:
        return _drill_panels(visit, lesson, lesson.drill(turn.episode))
    episode = visit.study.by_id[turn.episode]
    return episode_panels(visit, episode, group) | _reminder(visit, episode.id, group)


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


def _reminder(visit: Visit, episode: str, group: str) -> Screen:
    """Every card, in the same words each time: which of them applies is for the person to see."""
    lesson = lesson_for(visit.study, group)
    if not (lesson and lesson.cards) or visit.settings.group_table[group].drilled:
        return {}
    content = {
        "rules": [_text(visit, card) for card in lesson.cards],
        "ending": lesson_ending(lesson, visit.words),
    }
    return {"reminder": content | _rarity(visit, lesson, episode in lesson.rare)}


def _drill_panels(visit: Visit, lesson: Lesson, drill: Drill) -> Screen:
    """A drill is a test alone."""
    test = unanswered(visit, drill.panel) | {"truth": drill.truth}
    return {"original": None, "examples": [], "test": test | _rarity(visit, lesson, drill.rare)}


def _drill_explanation(visit: Visit, lesson: Lesson, drill: Drill) -> Screen:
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
