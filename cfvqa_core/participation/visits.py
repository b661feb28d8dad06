"""A participant's visit, from arrival to thanks. Their position lives in the response log alone."""

import random
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass

from itsdangerous import BadData, URLSafeSerializer

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.participation import recruitment
from cfvqa_core.participation.assignment import arms, choose_arm, draw_plan, is_filled
from cfvqa_core.participation.catalogue import words_in
from cfvqa_core.participation.log.plans import read_plan, write_plan
from cfvqa_core.participation.log.response_log import Mode, ResponseLog, Row, State
from cfvqa_core.participation.notices import notice
from cfvqa_core.participation.steps.consent import consent_screen
from cfvqa_core.participation.steps.contract import Screen, Visit
from cfvqa_core.participation.steps.prediction import feedback
from cfvqa_core.participation.steps.sequence import current_screen
from cfvqa_core.study.frozen import Study


class UnknownVisitor(UserError):
    """The token is not this study's, or its holder has not joined."""


class OutOfTurn(UserError):
    """The request is for a step that the person has not reached."""


@dataclass(frozen=True)
class _Ticket:
    """What a token says. It is signed, not stored, so someone who declines leaves no row."""

    person: str
    mode: Mode
    external_id: str | None
    preview_group: str | None


class Visits:
    """Each call returns the screen to show now. Repeating one never doubles a person or an answer."""

    def __init__(self, study: Study, log: ResponseLog, rng: random.Random | None = None) -> None:
        self.study, self._log, self._rng = study, log, rng or random.Random()
        self._secret = log.secret("signing_key")
        self._signer = URLSafeSerializer(self._secret, salt=study.key)
        self.image_pass = digest("images", self._secret, study.key, length=20)
        self._words = words_in("en")
        self._images = f"api/images/{study.name}/{self.image_pass}"

    def arrive(
        self,
        token: str | None,
        link: Mapping[str, str],
        mode: Mode = "real",
        group: str | None = None,
    ) -> Screen:
        """`link` is the address's query. The screen carries the token for all later calls."""
        settings = self.study.settings
        try:
            ticket = self._read(token or "")
        except UnknownVisitor:
            ticket = None
        if ticket and ticket.mode != mode:
            ticket = None
        if mode == "real" and settings.id_in_link:
            if recruitment.is_preview(link):
                return notice("not-accepted", self._words)
            if settings.id_in_link in link or not ticket:
                if not (named := recruitment.external_id(settings, link)):
                    return notice("no-id", self._words)
                known = _Ticket(
                    digest(self._secret, self.study.key, named, length=16), mode, named, None
                )
                return self._greet(known, new=known != ticket)
        if group and group not in settings.groups:
            return notice("unknown", self._words)
        return self._greet(
            ticket or _Ticket(secrets.token_hex(8), mode, None, group), new=not ticket
        )

    def decline(self, token: str) -> Screen:
        ticket = self._read(token)
        with self._log.writing(self.study, ticket.mode) as log:
            if not (person := log.person(ticket.person)):
                log.count("declined")
        return self._screen(person, log.state) if person else notice("declined", self._words)

    def join(self, token: str) -> Screen:
        """Consent: a group and a plan are assigned in one transaction."""
        ticket, settings, now = self._read(token), self.study.settings, time.time()
        with self._log.writing(self.study, ticket.mode) as log:
            if not (person := log.person(ticket.person)):
                places = log.places(self.study)
                if ticket.mode == "real" and (refusal := self._refusal(log.state, places)):
                    return refusal
                orders = arms(settings)
                wanted = (
                    arm for arm, groups in orders.items() if groups[0] == ticket.preview_group
                )
                arm = next(wanted, None) or choose_arm(settings, places, self._rng)
                earlier = log.plans(self.study, arm if settings.design == "between" else None)
                plan = draw_plan(self.study, orders[arm], earlier, self._rng)
                log.add_person(
                    id=ticket.person,
                    external_id=ticket.external_id,
                    arm=arm,
                    plan=write_plan(plan),
                    turn=0,
                    code=settings.completion_code
                    or "".join(secrets.choice("ACDEFHJKMNPRTWXY") for _ in range(8)),
                    joined_at=now,
                    seen_at=now,
                )
                person = log.person(ticket.person)
        return self._screen(_joined(person), log.state)

    def answer(self, token: str, turn: int, guess: bool, ms: int) -> Screen:
        """Store a guess, unless that turn has one. `stored` says whether this call stored it."""
        ticket, now = self._read(token), time.time()
        with self._log.writing(self.study, ticket.mode) as log:
            person = _joined(log.person(ticket.person))
            plan = read_plan(person.plan)
            if turn > person.turn or turn >= len(plan):
                raise OutOfTurn(f"Turn {turn} is not this person's next.")
            step = plan[turn]
            stored = turn == person.turn and _may_answer(ticket.mode, log.state)
            if stored:
                log.add_response(
                    participant=person.id,
                    turn=turn,
                    kind=step.kind,
                    episode=step.episode,
                    group=step.group,
                    guess=guess,
                    expected=step.expected == "yes" if step.expected else None,
                    ms=ms,
                    answered_at=now,
                )
                finished = now if turn + 1 == len(plan) else None
                person = log.update_person(
                    person.id, turn=turn + 1, seen_at=now, finished_at=finished
                )
        screen = self._screen(person, log.state) | {"stored": stored}
        if step.kind == "practice" and turn < person.turn:
            screen["feedback"] = feedback(self.study.by_id[step.episode], guess)
        return screen

    def comment(self, token: str, text: str) -> Screen:
        ticket = self._read(token)
        with self._log.writing(self.study, ticket.mode) as log:
            person = _joined(log.person(ticket.person))
            if not person.finished_at:
                raise OutOfTurn("A comment comes after the last answer.")
            if not person.comment:
                person = log.update_person(person.id, comment=text.replace("\0", "").strip())
        return self._screen(person, log.state)

    def withdraw(self, token: str) -> Screen:
        ticket = self._read(token)
        with self._log.writing(self.study, ticket.mode) as log:
            if person := log.person(ticket.person):
                log.erase(person.id)
                log.count("withdrew", person.arm)
        self._log.scrub()
        return notice("withdrawn", self._words)

    def _read(self, token: str) -> _Ticket:
        try:
            return _Ticket(*self._signer.loads(token))
        except BadData:
            raise UnknownVisitor("This token does not belong to this study.") from None

    def _greet(self, ticket: _Ticket, new: bool) -> Screen:
        state = self._log.status(self.study).state
        if person := self._log.person(ticket.person):
            screen = self._screen(person, state)
        elif ticket.mode == "real" and (
            refusal := self._refusal(state, self._log.places(self.study))
        ):
            return refusal
        else:
            screen = consent_screen(self.study.settings, self._words)
            if new:
                with self._log.writing(self.study, ticket.mode) as log:
                    log.count("arrived")
        token = self._signer.dumps(list(vars(ticket).values()))
        return screen | {"token": token, "shared_computer": self.study.settings.shared_computer}

    def _refusal(self, state: State, places: Mapping[str, int]) -> Screen | None:
        if state != "open":
            return notice(state, self._words)
        return notice("full", self._words) if is_filled(self.study.settings, places) else None

    def _screen(self, person: Row, state: State) -> Screen:
        if not person.finished_at and not _may_answer(person.mode, state):
            return notice("closed", self._words) | {"joined": True}
        plan = read_plan(person.plan)
        return current_screen(Visit(self.study, self._log, person, plan, self._words, self._images))


def _may_answer(mode: Mode, state: State) -> bool:
    return mode != "real" or state == "open"


def _joined(person: Row | None) -> Row:
    if not person:
        raise UnknownVisitor("This person has not joined, or has withdrawn.")
    return person
