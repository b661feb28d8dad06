"""The steps that take a guess, and the instructions that lead up to them."""

from dataclasses import dataclass

from cfvqa_core.participation.steps.lesson import reminder
from cfvqa_core.participation.steps.step import (
    Reading,
    Screen,
    Stop,
    Visit,
    episode_panels,
    image_addresses,
    question_asked,
)
from cfvqa_core.study.episodes import Episode


class OwnInstructions(Reading):
    key = "instructions"

    def content(self, visit: Visit) -> Screen:
        return {"text": visit.own_text(visit.settings.instructions)}


@dataclass(frozen=True)
class Instructions(Reading):
    """How an episode works, illustrated by the first practice as this group is shown it."""

    key = "introduction"
    group: str

    def content(self, visit: Visit) -> Screen:
        blocks = list(dict.fromkeys(turn.group for turn in visit.plan))
        source = visit.source_of(self.group)
        sample = visit.study.by_id[visit.plan[0].episode]
        return {
            "part": blocks.index(self.group) + 1,
            "parts": len(blocks),
            "about_examples": visit.words.say(f"examples.{source}.about"),
        } | episode_panels(visit, sample, self.group)


@dataclass(frozen=True)
class Prediction(Stop):
    stage = "step"
    turn: int
    """Its place in the person's plan."""

    def is_done(self, visit: Visit) -> bool:
        return self.turn < visit.person.turn

    def content(self, visit: Visit) -> Screen:
        plan, episodes = visit.plan, visit.study.by_id
        now = plan[self.turn]
        practices = sum(turn.kind == "practice" for turn in plan)
        is_practice = now.kind == "practice"
        preload = []
        if self.turn + 1 < len(plan):
            following = plan[self.turn + 1]
            preload = image_addresses(visit, episodes[following.episode], following.group)
        return {
            "turn": self.turn,
            "practice": is_practice,
            "number": self.turn + 1 if is_practice else self.turn + 1 - practices,
            "total": practices if is_practice else len(plan) - practices,
            **question_asked(visit),
            "check": now.expected or None,
            **episode_panels(visit, episodes[now.episode], now.group),
            **reminder(visit, now),
            "preload": preload,
        }


def feedback(practice: Episode, guess: bool) -> Screen:
    """For a practice that has been answered, and for no other episode."""
    test = practice.test
    return {
        "right": guess == practice.outcome,
        "answer": test.answer,
        "confidence": test.confidence,
    }
