"""A participant's visit, from arrival to thanks. Their position lives in the response log alone."""

import random
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.participation.arrival import Reason, closed_midway, consent_screen, gone, notice
from cfvqa_core.participation.assignment import (
    arms,
    choose_arm,
    draw_plan,
    is_filled,
    next_needed,
    without_leavers,
)
from cfvqa_core.participation.catalogue import Words, choose_language, words_in
from cfvqa_core.participation.log.response_log import Mode, ResponseLog, Row, State
from cfvqa_core.participation.log.schema import read_plan, write_plan
from cfvqa_core.participation.log.writer import Writer
from cfvqa_core.participation.recruitment import (
    REFILLING_SITES,
    Ticket,
    Tickets,
    UnknownVisitor,
    external_id,
)
from cfvqa_core.participation.steps.forms import typed_text
from cfvqa_core.participation.steps.prediction import Prediction
from cfvqa_core.participation.steps.sequence import current_screen, current_steps
from cfvqa_core.participation.steps.step import Form, Screen, Values, Visit
from cfvqa_core.study.frozen import Study

_CODE_LETTERS = "ACDEFHJKMNPRTWXY"


class OutOfTurn(UserError):
    """The request is for a step that the person has not reached."""


class NotJoined(UnknownVisitor):
    """The token is sound, but the log has no such person. `screen` tells them so."""

    def __init__(self, screen: Screen) -> None:
        super().__init__("This person has not joined, or has withdrawn.")
        self.screen = screen


class Visits:
    """Each call returns the screen to show now. Repeating one never doubles a person or an answer.

    After an answer, a reply or a comment, the screen's `stored` says whether that call stored it.
    """

    def __init__(self, study: Study, log: ResponseLog, rng: random.Random | None = None) -> None:
        self.study, self._log, self._rng = study, log, rng or random.Random()
        self._settings, self._locales = study.settings, study.workspace.locales
        secret = log.secret("signing_key")
        self._tickets = Tickets(secret, study.key)
        self.image_pass = digest("images", secret, study.key, length=20)
        self._images = f"api/images/{study.name}/{self.image_pass}"
        self.guide_pass = digest("guide", secret, study.key, length=20)
        self._guide = f"api/guides/{study.name}/{self.guide_pass}"

    def arrive(
        self,
        token: str | None,
        link: Mapping[str, str],
        mode: Mode = "real",
        group: str | None = None,
        language: str | None = None,
        preferred: Sequence[str] = (),
    ) -> Screen:
        """The screen carries the token for all later calls.

        `link` is the address's query. `language` is one that the person chose, and `preferred` are
        their browser's, which count only on a first arrival.
        """
        ticket = held = self._tickets.held(token, mode)
        if mode == "real" and self._settings.id_in_link:
            ticket = self._recruited(link, held)
        elif not held:
            ticket = self._tickets.anonymous(mode, group)
        person = self._log.person(ticket.person) if ticket else None
        earlier = person.language if person else ticket and ticket.language
        wishes = [wish for wish in (language, earlier, link.get("language"), *preferred) if wish]
        language = choose_language(wishes, self._settings.languages)

        if not ticket:
            screen = self._notice("no-id", language)
        elif group and group not in self._settings.groups:
            screen = self._notice("unknown", language)
        elif person:
            screen = self._resume(ticket, person, language)
        else:
            is_new = not held or held.person != ticket.person
            screen = self._invite(replace(ticket, language=language), is_new)
        return screen | {"language": language} if len(self._settings.languages) > 1 else screen

    def decline(self, token: str) -> Screen:
        ticket = self._tickets.read(token)
        with self._log.writing(self.study, ticket.mode) as log:
            if not (person := log.person(ticket.person)):
                log.count_once("declined", ticket.person)
        if person:
            return self._screen(self._visit(person), log.state)
        return self._notice("declined", ticket.language)

    def join(self, token: str) -> Screen:
        """Consent: a group and a plan are assigned in one transaction."""
        ticket = self._tickets.read(token)
        with self._log.writing(self.study, ticket.mode) as log:
            if not (person := log.person(ticket.person)):
                places = self._places(log)
                if reason := self._refusal(ticket.mode, log.state, places):
                    return self._notice(reason, ticket.language)
                self._enrol(ticket, places, log)
                log.take_back_decline(ticket.person)
                person = self._joined(log, ticket)
        return self._screen(self._visit(person), log.state)

    def answer(
        self, token: str, turn: int, guess: bool, ms: int, confidence: int | None = None
    ) -> Screen:
        """Store a guess, unless that turn has one."""
        ticket, now = self._tickets.read(token), time.time()
        with self._log.writing(self.study, ticket.mode) as log:
            visit = self._visit(self._joined(log, ticket))
            is_next = current_steps(visit)[1] == Prediction(turn)
            if not is_next and turn >= visit.person.turn:
                raise OutOfTurn(f"Turn {turn} is not this person's next.")
            asked = visit.plan[turn]
            if stored := is_next and _may_go_on(visit.person, log.state):
                log.add_response(
                    participant=ticket.person,
                    turn=turn,
                    kind=asked.kind,
                    episode=asked.episode,
                    group=asked.group,
                    guess=guess,
                    confidence=confidence if self._settings.confidence else None,
                    expected=asked.expected == "yes" if asked.expected else None,
                    ms=ms,
                    answered_at=now,
                )
                following, lesson = turn + 1, self.study.manifest.lesson
                finished = now if following == len(visit.plan) else None
                if lesson and not finished and visit.plan[following].kind == "repeat":
                    guesses = log.guesses(ticket.person)
                    following = next_needed(lesson, visit.plan, following, guesses)
                moved = log.update_person(
                    ticket.person, turn=following, seen_at=now, finished_at=finished
                )
                visit = replace(visit, person=moved)
        return self._screen(visit, log.state) | {"stored": stored}

    def reply(self, token: str, name: str, values: Values) -> Screen:
        """Hand values to the form of that name, unless the person is at another step."""
        ticket = self._tickets.read(token)
        with self._log.writing(self.study, ticket.mode) as log:
            visit = self._visit(self._joined(log, ticket))
            _, form = current_steps(visit)
            stored = False
            if isinstance(form, Form) and form.name == name and _may_go_on(visit.person, log.state):
                passed = list(visit.person.passed)
                if form.accept(visit, values, log):
                    passed.append(name)
                moved = log.update_person(ticket.person, passed=passed, seen_at=time.time())
                visit, stored = replace(visit, person=moved), True
        return self._screen(visit, log.state) | {"stored": stored}

    def comment(self, token: str, text: str) -> Screen:
        ticket = self._tickets.read(token)
        with self._log.writing(self.study, ticket.mode) as log:
            visit = self._visit(self._joined(log, ticket))
            if not visit.person.finished_at:
                raise OutOfTurn("A comment comes after the last answer.")
            if stored := not visit.person.comment:
                commented = log.update_person(ticket.person, comment=typed_text(text))
                visit = replace(visit, person=commented)
        return self._screen(visit, log.state) | {"stored": stored}

    def withdraw(self, token: str) -> Screen:
        ticket = self._tickets.read(token)
        with self._log.writing(self.study, ticket.mode) as log:
            if person := log.person(ticket.person):
                log.erase(person.id)
                log.count("withdrew", person.arm)
        self._log.scrub()
        return self._notice("withdrawn", person.language if person else ticket.language)

    def _recruited(self, link: Mapping[str, str], held: Ticket | None) -> Ticket | None:
        """For the person whom the link names, else the one held. None if neither names anyone."""
        if self._settings.id_in_link not in link:
            return held
        if not (named := external_id(link, self._settings.id_in_link)):
            return None
        ticket = self._tickets.recruited(named, self._log.recruited_as(self.study, named))
        return held if held and held.person == ticket.person else ticket

    def _invite(self, ticket: Ticket, is_new: bool) -> Screen:
        state = self._log.status(self.study).state
        if reason := self._refusal(ticket.mode, state, self._places(self._log)):
            return self._notice(reason, ticket.language)
        screen = consent_screen(self._settings, self._words(ticket.language))
        if is_new:
            with self._log.writing(self.study, ticket.mode) as log:
                log.count_once("arrived", ticket.person)
        return self._with_token(screen, ticket)

    def _resume(self, ticket: Ticket, person: Row, language: str) -> Screen:
        if language != person.language:
            with self._log.writing(self.study, ticket.mode) as log:
                person = log.update_person(self._joined(log, ticket).id, language=language)
        state = self._log.status(self.study).state
        return self._with_token(self._screen(self._visit(person), state), ticket)

    def _with_token(self, screen: Screen, ticket: Ticket) -> Screen:
        token = self._tickets.sign(ticket)
        if ticket.external_id:  # so that a browser can keep several people apart
            screen = screen | {"person": ticket.person}
        return screen | {"token": token, "shared_computer": self._settings.shared_computer}

    def _places(self, log: ResponseLog | Writer) -> dict[str, int]:
        places = dict.fromkeys(arms(self._settings), 0) | log.places(self.study)
        planned = self._settings.participants
        if self._settings.recruitment in REFILLING_SITES and is_filled(places, planned):
            return without_leavers(places, planned, log.unfinished_arms(self.study))
        return places

    def _refusal(self, mode: Mode, state: State, places: Mapping[str, int]) -> Reason | None:
        if mode != "real":
            return None
        if state != "open":
            return state
        return "full" if is_filled(places, self._settings.participants) else None

    def _enrol(self, ticket: Ticket, places: Mapping[str, int], log: Writer) -> None:
        settings, orders, now = self._settings, arms(self._settings), time.time()
        previewed = (arm for arm, groups in orders.items() if groups[0] == ticket.preview_group)
        arm = next(previewed, None) or choose_arm(places, self._rng)
        earlier = log.plans(self.study, arm if settings.design == "between" else None)
        own_code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))
        log.add_person(
            id=ticket.person,
            external_id=ticket.external_id,
            arm=arm,
            plan=write_plan(draw_plan(self.study, orders[arm], earlier, self._rng)),
            turn=0,
            language=self._words(ticket.language).language,
            code=settings.completion_code or own_code,
            joined_at=now,
            seen_at=now,
        )

    def _joined(self, log: Writer, ticket: Ticket) -> Row:
        if not (person := log.person(ticket.person)):
            raise NotJoined(gone(self._words(ticket.language), self._settings.recruitment))
        return person

    def _visit(self, person: Row) -> Visit:
        plan, words = read_plan(person.plan), self._words(person.language)
        return Visit(self.study, self._log, person, plan, words, self._images, self._guide)

    def _screen(self, visit: Visit, state: State) -> Screen:
        if _may_go_on(visit.person, state):
            return current_screen(visit)
        return closed_midway(visit.words, self._settings.recruitment)

    def _notice(self, reason: Reason, language: str | None) -> Screen:
        return notice(reason, self._words(language), self._settings.recruitment)

    def _words(self, language: str | None) -> Words:
        return words_in(language or self._settings.languages[0], self._locales)


def _may_go_on(person: Row, state: State) -> bool:
    """Closing a study stops real people only, and lets those who have finished get their code."""
    return state == "open" or person.mode != "real" or bool(person.finished_at)
