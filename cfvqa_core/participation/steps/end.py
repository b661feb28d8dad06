"""The end of a visit: the score, the completion code and the way back."""

from cfvqa_core.participation.recruitment import mturk_form, return_link
from cfvqa_core.participation.steps.contract import Screen, Stop, Visit


class End(Stop):
    stage = "done"

    def is_done(self, visit: Visit) -> bool:
        return False

    def content(self, visit: Visit) -> Screen:
        person, episodes = visit.person, visit.study.by_id
        guesses = visit.log.guesses(person.id)
        screen: Screen = {
            "score": sum(episodes[episode].outcome == guess for episode, guess in guesses),
            "out_of": len(guesses),
            "code": person.code,
            "return_link": return_link(visit.settings, person.code, person.external_id),
        }
        if assignment := visit.ticket.assignment:
            screen["submit"] = mturk_form(assignment, person.code)
        return screen
