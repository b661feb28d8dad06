"""Draw a study's results. Viewers share the queries and the charts, so ten cost little more than one."""

import datetime
from collections.abc import Sequence
from typing import Any

import streamlit as st

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules, excluded_by_hand, find_people, study_rules, with_hand
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.markup import render
from cfvqa_core.participation.log.response_log import MAX_REASON
from cfvqa_core.views import wording
from cfvqa_core.views.study_report.figures import ResultFigure, marked
from cfvqa_core.views.study_report.groups import headline_figures
from cfvqa_core.views.study_report.people import people_figures
from cfvqa_core.views.study_report.sections import sections
from cfvqa_core.views.summary import summarise
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import draw_figure, plain

LISTED = 200
_EXCLUDING = ResultFigure(
    "Exclude someone by hand",
    "Their answers are kept, and you can undo it. Every reader then gets the verdict both with and "
    "without such exclusions, but only you see the reasons. Scores are not shown here, so that "
    "nobody is excluded for theirs.",
)


def dashboard(live: LiveResults, token: str | None) -> None:
    st.html(
        render(
            "web/results/verdict.html",
            summary=live.shared(summarise),
            simulated=wording.SIMULATED if live.simulated else "",
            state=live.status.state,
            made_with=live.study.made_with,
        )
    )
    headline = st.container()
    rules = _pick_rules(live)
    filtered = rules != study_rules(live)
    with headline:
        draw_figures(live.shared(headline_figures, rules), "headline", live.simulated, filtered)
    shown = sections(live, organiser=token is None)
    tabs = st.tabs(list(shown), key="section", on_change="rerun", bind="query-params")
    for (name, section), tab in zip(shown.items(), tabs, strict=True):
        if tab.open:
            with tab:
                draw_figures(live.shared(section, rules), name, live.simulated, filtered)
                if section is people_figures:
                    exclude_by_hand(live)


def _pick_rules(live: LiveResults) -> Rules:
    # A new key resets the pills. A value put into their state is lost if a slow browser misses it.
    settings, resets = live.study.settings, st.session_state.get("rule-resets", 0)

    def reset() -> None:
        st.session_state["rule-resets"] = resets + 1

    with st.container():
        chosen = st.pills(
            "Leave people out for",
            settings.exclusion_rules,
            selection_mode="multi",
            format_func=wording.RULES.__getitem__,
            default=settings.exclude,
            key=f"rules-{live.study.key}-{resets}",
            help="This changes your charts only. The verdict keeps the rules declared before launch.",
        )
        if set(chosen) != set(settings.exclude):
            with st.container(horizontal=True, vertical_alignment="center", key="filtered-view"):
                st.markdown(
                    "**Filtered view.** These charts no longer follow the rules declared before "
                    "launch. The verdict and the downloads still do."
                )
                st.button("Use the study's rules", on_click=reset)
    return with_hand(chosen)


def draw_figures(
    figures: Sequence[ResultFigure], place: str, simulated: bool, filtered: bool = False
) -> None:
    for number, figure in enumerate(marked(figures, simulated, filtered)):
        draw_figure(figure, f"{place}-{number}")


def exclude_by_hand(live: LiveResults) -> None:
    st.html(_EXCLUDING.above_chart)
    for person, reason in live.shared(excluded_by_hand).items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**p{person}** is excluded: {plain(reason)}", width="content")
            if st.button("Undo", key=f"once-undo-{person}"):
                site.log().undo_exclusion(live.study, person)
                _show_change(live)
    if chosen := _pick_person(live):
        _ask_for_reason(live, chosen)


def _ask_for_reason(live: LiveResults, person: str) -> None:
    """A refusal is kept, or the next refresh would wipe it before it was read."""
    refused = f"not-excluded-{person}"
    with st.form(f"exclude-{person}", border=False):
        reason = st.text_input(
            "Reason", max_chars=MAX_REASON, placeholder="Helped to build the study"
        )
        if st.form_submit_button("Exclude this person", type="primary"):
            st.session_state.pop(refused, None)
            try:
                site.log().exclude(live.study, person, reason)
            except UserError as error:
                st.session_state[refused] = str(error)
            else:
                _show_change(live)
        if refused in st.session_state:
            st.error(plain(st.session_state[refused]), icon=":material/error:")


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
