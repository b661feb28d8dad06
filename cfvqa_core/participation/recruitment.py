"""Who a visitor is: the id in their link, the token that stands for it, and their way back."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from itsdangerous import BadData, URLSafeSerializer

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.participation.log.response_log import Mode
from cfvqa_core.study.settings import VisitSettings

PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"
# These count places themselves, and send someone new as soon as a person gives theirs back.
REFILLING_SITES = ("prolific", "cloudresearch")
_PLACEHOLDERS = {"prolific": "{{%PROLIFIC_PID%}}", "sona": "%SURVEY_CODE%"}
# What is left of a placeholder without its brackets, and what scripts write for a missing value.
_NOT_AN_ID = re.compile(
    r"(your|insert)?(prolific|worker|participant|assignment|session|connect|cloudresearch|sona)?p?id(here)?"
    r"|surveycode|placeholder|undefined|null|none|nan|x{3,}"
)


def link_suffix(settings: VisitSettings) -> str:
    """What the organiser adds to the link, for the recruiting site to fill in."""
    added_by_site = settings.recruitment == "cloudresearch" and not settings.id_parameter
    if added_by_site or not settings.id_in_link:
        return ""
    return f"&{settings.id_in_link}={_PLACEHOLDERS.get(settings.recruitment, 'ID')}"


def external_id(link: Mapping[str, str], parameter: str) -> str | None:
    """None if the id is absent, or is still a placeholder."""
    found = link.get(parameter, "").strip()
    if not re.fullmatch(r"[A-Za-z0-9][\w.@-]{0,99}", found):
        return None
    bare = _letters_and_digits(found)
    return None if _NOT_AN_ID.fullmatch(bare) or bare == _letters_and_digits(parameter) else found


def return_link(recruitment: str, return_url: str, code: str, person: str | None) -> str | None:
    """The organiser's address with {code} and {id} filled in. SONA gets its `survey_code`."""
    link = return_url or (PROLIFIC_RETURN if recruitment == "prolific" else "")
    link = link.replace("{code}", quote(code, safe=""))
    link = link.replace("{id}", quote(person or "", safe=""))
    if recruitment == "sona" and person:
        parts = urlsplit(link)
        query = dict(parse_qsl(parts.query, keep_blank_values=True)) | {"survey_code": person}
        link = parts._replace(query=urlencode(query)).geturl()
    return link or None


def _letters_and_digits(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


class UnknownVisitor(UserError):
    """The token is not this study's, or its holder has not joined."""


@dataclass(frozen=True)
class Ticket:
    """Tokens hold these values by position, and those of earlier releases have a sixth."""

    person: str
    mode: Mode
    external_id: str | None = None
    preview_group: str | None = None
    language: str | None = None
    """Until the person joins; from then on the log has it."""


class Tickets:
    """Gives out and reads the tokens of one study."""

    def __init__(self, secret: str, study_key: str) -> None:
        self._secret, self._study_key = secret, study_key
        self._signer = URLSafeSerializer(secret, salt=study_key)

    def sign(self, ticket: Ticket) -> str:
        return self._signer.dumps(list(vars(ticket).values()))

    def read(self, token: str) -> Ticket:
        try:
            return Ticket(*self._signer.loads(token)[:5])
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

    def recruited(self, external_id: str, joined_as: str | None) -> Ticket:
        """The same person on any device. `joined_as` is the one whom the log has under that id."""
        person = digest(self._secret, self._study_key, external_id.casefold(), length=16)
        return Ticket(joined_as or person, "real", external_id)
