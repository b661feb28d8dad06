"""The instructions, which open each group's block."""

from dataclasses import dataclass

from cfvqa_core.participation.steps.contract import Reading, Screen, Visit
from cfvqa_core.participation.steps.panels import episode_panels


@dataclass(frozen=True)
class Instructions(Reading):
    """How an episode works, illustrated by the first practice as this group is shown it."""

    key = "introduction"
    group: str

    def content(self, visit: Visit) -> Screen:
        blocks = list(dict.fromkeys(turn.group for turn in visit.plan))
        source = visit.settings.group_table[self.group].examples
        sample = visit.study.by_id[visit.plan[0].episode]
        return {
            "part": blocks.index(self.group) + 1,
            "parts": len(blocks),
            "about_examples": visit.words.say(f"examples.{source}.about"),
        } | episode_panels(visit, sample, self.group)
