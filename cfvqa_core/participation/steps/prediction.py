"""The steps that take a guess, the instructions that lead up to them, and their feedback."""

from dataclasses import dataclass

from cfvqa_core.participation.log.schema import DRILLS, SCORED, Turn
from cfvqa_core.participation.steps.lesson import drill_explanation, drill_panels, reminder
from cfvqa_core.participation.steps.step import (
    Reading,
    Screen,
    Stop,
    Visit,
    episode_panels,
    images_in,
    question_asked,
)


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
        explanation = drill_explanation(visit, lesson, drill)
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
        return drill_panels(visit, lesson, lesson.drill(turn.episode))
    episode = visit.study.by_id[turn.episode]
    return episode_panels(visit, episode, group) | reminder(visit, episode.id, group)
