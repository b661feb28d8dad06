"""Draw a study's results. Viewers share the queries and the charts, so ten cost little more than one."""

import streamlit as st

from cfvqa_core.analysis.exclusions import Rules, study_rules, with_hand
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.markup import render
from cfvqa_core.views import wording
from cfvqa_core.views.figures.headline import groups_figure
from cfvqa_core.views.figures.sections import sections
from cfvqa_core.views.summary import summarise
from cfvqa_core.web.results.drawing import draw_figures
from cfvqa_core.web.results.excluding import exclude_by_hand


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
        draw_figures([live.shared(groups_figure, rules)], "headline", live.simulated, filtered)
    shown = sections(live.study.settings, organiser=token is None)
    tabs = st.tabs(list(shown), key="section", on_change="rerun", bind="query-params")
    for (name, section), tab in zip(shown.items(), tabs, strict=True):
        if tab.open:
            with tab:
                draw_figures(live.shared(section, rules), name, live.simulated, filtered)
                if token is None and name == "People":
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
