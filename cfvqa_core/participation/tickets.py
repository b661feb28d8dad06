"""What a participant's token says. It is signed, not stored, so declining leaves no row."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace

from itsdangerous import BadData, URLSafeSerializer

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.participation.log.response_log import Mode
from cfvqa_core.participation.recruitment import external_id, mturk_assignment
from cfvqa_core.study.settings import Settings


class UnknownVisitor(UserError):
    """The token is not this study's, or its holder has not joined."""


@dataclass(frozen=True)
class Ticket:
    """Tokens hold these values by position, so a new field goes last and has a default."""

    person: str
    mode: Mode
    external_id: str | None = None
    preview_group: str | None = None
    language: str | None = None
    """Until the person joins; from then on the log has it."""
    assignment: dict[str, str] | None = None
    """What MTurk needs back from an ExternalQuestion."""


class Tickets:
    """Gives out and reads the tokens of one study."""

    def __init__(self, secret: str, study_key: str) -> None:
        self._secret, self._study_key = secret, study_key
        self._signer = URLSafeSerializer(secret, salt=study_key)

    def sign(self, ticket: Ticket) -> str:
        return self._signer.dumps(list(vars(ticket).values()))

    def read(self, token: str) -> Ticket:
        try:
            return Ticket(*self._signer.loads(token))
        except BadData:
            raise UnknownVisitor("This token does not belong to this study.") from None

    def held(self, token: str | None, mode: Mode) -> Ticket | None:
        """The ticket that a browser brought, if it is good for this study and mode."""
        try:
            ticket = self.read(token or "")
        except UnknownVisitor:
            return None
        return ticket if ticket.mode == mode else None

    def anonymous(self, mode: Mode, preview_group: str | None) -> Ticket:
        return Ticket(secrets.token_hex(8), mode, preview_group=preview_group)

    def recruited(
        self, settings: Settings, link: Mapping[str, str], held: Ticket | None
    ) -> Ticket | None:
        """For the person whom the link names, else the one held. None if neither names anyone."""
        if settings.id_in_link not in link:
            return held
        if not (named := external_id(settings, link)):
            return None
        person = digest(self._secret, self._study_key, named, length=16)
        ticket = held if held and held.person == person else Ticket(person, "real", named)
        return replace(ticket, assignment=mturk_assignment(settings, link) or ticket.assignment)
