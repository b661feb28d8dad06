"""Ids that Prolific, MTurk and SONA put in a link, and the link that sends a person back."""

import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from cfvqa_core.study.settings import Settings

PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"
_PLACEHOLDERS = {
    "prolific": "{{%PROLIFIC_PID%}}",
    "mturk": "${workerId}",
    "sona": "%SURVEY_CODE%",
}


def link_suffix(settings: Settings) -> str:
    """What the organiser adds to the link, for the recruiting site to fill in."""
    name = settings.id_in_link
    return f"&{name}={_PLACEHOLDERS.get(settings.recruitment, 'ID')}" if name else ""


def is_preview(link: Mapping[str, str]) -> bool:
    return link.get("assignmentId") == "ASSIGNMENT_ID_NOT_AVAILABLE"


def external_id(settings: Settings, link: Mapping[str, str]) -> str | None:
    """None if the id is absent, or is still the site's placeholder."""
    found = link.get(settings.id_in_link, "").strip()
    return found if re.fullmatch(r"[A-Za-z0-9][\w.@-]{0,99}", found) else None


def return_link(settings: Settings, code: str, person: str | None) -> str | None:
    """The organiser's address with {code} and {id} filled in. SONA gets its `survey_code`."""
    link = settings.return_url or (PROLIFIC_RETURN if settings.recruitment == "prolific" else "")
    link = link.replace("{code}", quote(code, safe="")).replace(
        "{id}", quote(person or "", safe="")
    )
    if settings.recruitment == "sona" and person:
        parts = urlsplit(link)
        query = dict(parse_qsl(parts.query, keep_blank_values=True)) | {"survey_code": person}
        link = parts._replace(query=urlencode(query)).geturl()
    return link or None
