"""The steps that take a guess: a practice, an episode or an attention check."""

from dataclasses import dataclass

from cfvqa_core.participation.steps.contract import Screen, Stop, Visit
from cfvqa_core.participation.steps.lesson import reminder
from cfvqa_core.participation.steps.panels import episode_panels, image_addresses, question_asked
from cfvqa_core.study.episodes import Episode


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
