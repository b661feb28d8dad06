"""The closing comment."""

from cfvqa_core.participation.steps.contract import Screen, Stop, Visit


class Comment(Stop):
    stage = "comment"

    def is_done(self, visit: Visit) -> bool:
        return visit.person.comment is not None

    def content(self, visit: Visit) -> Screen:
        return {}
