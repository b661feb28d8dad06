"""Who a visitor is: the id in their link, the token that stands for it, and their way back."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from itsdangerous import BadData, URLSafeSerializer

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.participation.log.response_log import Mode
from cfvqa_core.study.settings import Settings

PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"
MTURK_SITES = ("https://www.mturk.com", "https://workersandbox.mturk.com")
# These count places themselves, and send someone new as soon as a person gives theirs back.
REFILLING_SITES = ("prolific", "mturk", "cloudresearch")
_PLACEHOLDERS = {
    "prolific": "{{%PROLIFIC_PID%}}",
    "mturk": "${workerId}",
    "sona": "%SURVEY_CODE%",
}
# What is left of a placeholder without its brackets, and what scripts write for a missing value.
_NOT_AN_ID = re.compile(
    r"(your|insert)?(prolific|worker|participant|assignment|session|connect|cloudresearch|sona)?p?id(here)?"
    r"|surveycode|placeholder|undefined|null|none|nan|x{3,}"
)


def link_suffix(settings: Settings) -> str:
    """What the organiser adds to the link, for the recruiting site to fill in."""
    added_by_site = settings.recruitment == "cloudresearch" and not settings.id_parameter
    if added_by_site or not settings.id_in_link:
        return ""
    return f"&{settings.id_in_link}={_PLACEHOLDERS.get(settings.recruitment, 'ID')}"


def is_preview(link: Mapping[str, str]) -> bool:
    return link.get("assignmentId") == "ASSIGNMENT_ID_NOT_AVAILABLE"


def external_id(settings: Settings, link: Mapping[str, str]) -> str | None:
    """None if the id is absent, or is still a placeholder."""
    return _filled_in(link, settings.id_in_link)


def mturk_assignment(settings: Settings, link: Mapping[str, str]) -> dict[str, str] | None:
    """Anyone can write a link, so an address that is not MTurk's own is never posted to."""
    site = link.get("turkSubmitTo", "").rstrip("/")
    assignment = _filled_in(link, "assignmentId")
    if settings.recruitment == "mturk" and assignment and site in MTURK_SITES:
        return {"id": assignment, "site": site}
    return None


def mturk_form(assignment: Mapping[str, str], code: str) -> dict[str, object]:
    """The form that the worker's own browser must post to finish an ExternalQuestion."""
    return {
        "action": f"{assignment['site']}/mturk/externalSubmit",
        "fields": {"assignmentId": assignment["id"], "code": code},
    }


def return_link(settings: Settings, code: str, person: str | None) -> str | None:
    """The organiser's address with {code} and {id} filled in. SONA gets its `survey_code`."""
    link = settings.return_url or (PROLIFIC_RETURN if settings.recruitment == "prolific" else "")
    link = link.replace("{code}", quote(code, safe=""))
    link = link.replace("{id}", quote(person or "", safe=""))
    if settings.recruitment == "sona" and person:
        parts = urlsplit(link)
        query = dict(parse_qsl(parts.query, keep_blank_values=True)) | {"survey_code": person}
        link = parts._replace(query=urlencode(query)).geturl()
    return link or None


def _filled_in(link: Mapping[str, str], parameter: str) -> str | None:
    found = link.get(parameter, "").strip()
    if not re.fullmatch(r"[A-Za-z0-9][\w.@-]{0,99}", found):
        return None
    bare = _letters_and_digits(found)
    return None if _NOT_AN_ID.fullmatch(bare) or bare == _letters_and_digits(parameter) else found


def _letters_and_digits(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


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
