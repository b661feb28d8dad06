"""Ids that recruiting sites put in a link, and the ways of sending a person back to them."""

import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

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
