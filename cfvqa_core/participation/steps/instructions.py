"""The instructions: the organiser's own, and ours, which open each group's block."""

from dataclasses import dataclass

from cfvqa_core.participation.steps.contract import Reading, Screen, Visit
from cfvqa_core.participation.steps.panels import episode_panels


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
