"""The check of understanding, which explains again until it is answered rightly."""

import random

from cfvqa_core.participation.log.writer import Writer
from cfvqa_core.participation.steps.contract import Form, InvalidReply, Screen, Values, Visit
from cfvqa_core.participation.steps.panels import question_asked

_OPTIONS = ("right", "wrong_1", "wrong_2")


class UnderstandingCheck(Form):
    """Its values are `choice`, counted from 0, and the `tries` that the screen came with."""

    stage = "understanding"

    def content(self, visit: Visit) -> Screen:
        def say(part: str) -> str:
            return visit.words.say(f"tasks.{visit.settings.task}.understanding.{part}")

        tries = visit.person.failed_understanding
        return question_asked(visit) | {
            "options": [say(option) for option in _order(visit)],
            "tries": tries,
            "explanation": say("explanation") if tries else None,
        }

    def accept(self, visit: Visit, values: Values, log: Writer) -> bool:
        if values.get("choice") not in range(len(_OPTIONS)):
            raise InvalidReply(f"choice: give a number below {len(_OPTIONS)}.")
        if values["choice"] == _order(visit).index("right"):
            return True
        tries = visit.person.failed_understanding
        if values.get("tries", tries) == tries:  # or it is the same try, sent again
            log.update_person(visit.person.id, failed_understanding=tries + 1)
        return False


def _order(visit: Visit) -> list[str]:
    """The same each time for one person, and not the same for all."""
    return random.Random(visit.person.id).sample(_OPTIONS, len(_OPTIONS))
