"""The organiser excludes a person by hand, with a reason, or undoes that."""

import datetime
from typing import Any

import streamlit as st

from cfvqa_core.analysis.attendance import excluded_by_hand, find_people
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.markup import render
from cfvqa_core.participation.log.response_log import MAX_REASON
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, plain

LISTED = 200


def exclude_by_hand(live: LiveResults) -> None:
    st.html(render("web/results/excluding.html"))
    for person, reason in live.shared(excluded_by_hand).items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**p{person}** is excluded: {plain(reason)}", width="content")
            if st.button("Undo", key=f"undo-{person}"):
                site.log().undo_exclusion(live.study, person)
                _show_change(live)
    if chosen := _pick_person(live):
        with st.form(f"exclude-{chosen}", border=False), explained():
            reason = st.text_input(
                "Reason", max_chars=MAX_REASON, placeholder="Helped to build the study"
            )
            if st.form_submit_button("Exclude this person", type="primary"):
                site.log().exclude(live.study, chosen, reason)
                _show_change(live)


def _pick_person(live: LiveResults) -> str | None:
    found = live.shared(find_people, "", LISTED)
    if len(found) == LISTED:
        search = st.text_input(
            f"The latest {LISTED} are listed. Search all by id or completion code"
        )
        found = live.shared(find_people, search, LISTED)
    people = {each["participant"]: each for each in found}
    person = st.selectbox(
        "Person to exclude",
        people,
        index=None,
        format_func=lambda person: _name(people[person]),
        placeholder="Choose by id, completion code or time",
        key=f"person-{live.study.key}",
    )
    if person in people:
        st.caption(plain(_details(people[person])))
        return person
    return None


def _name(person: dict[str, Any]) -> str:
    joined = datetime.datetime.fromtimestamp(person["joined_at"], datetime.UTC)
    parts = (f"p{person['participant']}", person["external_id"], f"code {person['code']}")
    return f"{' · '.join(filter(None, parts))} · joined {joined:%d %b, %H:%M} UTC"


def _details(person: dict[str, Any]) -> str:
    details = [f"{person['status'].capitalize()}."]
    if person["median_ms"] is not None:
        details.append(f"A median of {person['median_ms'] / 1000:.1f} s for an episode.")
    if person["comment"]:
        details.append(f"Their comment: {person['comment']}")
    return " ".join(details)


def _show_change(live: LiveResults) -> None:
    live.refresh()
    st.rerun()
