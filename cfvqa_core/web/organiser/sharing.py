"""Open and close a study, and hand out its links."""

import segno
import streamlit as st

from cfvqa_core.api.links import participant_path, stakeholder_path
from cfvqa_core.study.frozen import Study
from cfvqa_core.web.organiser.job_list import NEW_STUDY, go_to
from cfvqa_core.web.organiser.managing import study_menu
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, plain

STATES = {
    "draft": ":gray-badge[Draft]",
    "open": ":green-badge[Open]",
    "closed": ":orange-badge[Closed]",
}
CHANGE_DRAFT = "Change this draft. Its links keep working."
CHANGE_COPY = (
    "This study is open or has responses, so it stays as it is. Your changes make a new draft."
)
PRIVATE = (
    "**These links work on this machine only.** For people on your network, start again with "
    "`cfvqa serve --host 0.0.0.0`. Behind a tunnel or a proxy, add `--public-url https://its.address`."
)


def controls(study: Study) -> None:
    log = site.log()
    state, (joined, finished) = log.status(study).state, log.people(study)
    with st.container(horizontal=True, vertical_alignment="center"):
        counts = f"{joined:,} joined, {finished:,} of {study.settings.participants:,} finished"
        st.markdown(f"{STATES[state]} &nbsp;{counts}", width="stretch")
        if st.button(
            "Change",
            icon=":material/edit:",
            help=CHANGE_COPY if log.is_in_use(study) else CHANGE_DRAFT,
        ):
            go_to(NEW_STUDY, changing=study.settings, dataset=study.settings.dataset)
        if st.button("Results", icon=":material/monitoring:"):
            st.session_state.study = study.name
            st.switch_page("pages/results.py")
        study_menu(study)
        opening = state != "open"
        pressed = st.button(
            "Open the study" if opening else "Close the study",
            key=f"state-{study.key}-{state}",
            type="primary" if opening else "secondary",
        )
    if pressed:
        with explained():
            log.set_state(study, "open" if opening else "closed")
            st.rerun()
    else:
        with explained():
            study.check_images()
    reason = study.manifest.inpainter["reason"] if study.manifest.inpainter else ""
    st.caption(plain(f"Data: {study.settings.dataset} · {study.made_with}. {reason}"))


def links(study: Study) -> None:
    log = site.log()
    status = log.status(study)
    if status.state == "draft":
        st.caption(
            "Look through the episodes below. Opening the study gives you the links to share."
        )
        return
    link = site.address() + participant_path(study)
    with st.container(border=True):
        text, code = st.columns([4, 1], vertical_alignment="center")
        if not study.settings.id_in_link:
            code.image(
                segno.make(link, micro=False).png_data_uri(scale=8, border=3),
                alt="QR code of the participants' link",
            )
        with text:
            st.markdown("**Participants' link**")
            st.code(link, language=None, wrap_lines=True)
            if status.share:
                st.markdown("**Stakeholders' link** (results only)")
                st.code(
                    site.address() + stakeholder_path(status.share), language=None, wrap_lines=True
                )
            label = "Revoke the stakeholders' link" if status.share else "Make a stakeholders' link"
            if st.button(label):
                log.share(study, revoke=bool(status.share))
                st.rerun()
        if site.is_private():
            st.info(PRIVATE, icon=":material/lan:")
