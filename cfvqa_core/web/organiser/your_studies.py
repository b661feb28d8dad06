"""The chosen study: its build as it goes on, its state, and its links."""

from contextlib import suppress

import segno
import streamlit as st

from cfvqa_core.analysis.people import headcount, study_rules
from cfvqa_core.api import studies
from cfvqa_core.api.jobs import Job, list_jobs
from cfvqa_core.api.links import participant_path, stakeholder_path
from cfvqa_core.base.errors import UserError
from cfvqa_core.jobs.builds import made_so_far, made_so_far_folder
from cfvqa_core.participation.log.identity import key_in
from cfvqa_core.study.episodes import PRACTICE
from cfvqa_core.study.frozen import Study, study_names
from cfvqa_core.study.groups import in_sentence, most_telling
from cfvqa_core.study.settings import parse_settings
from cfvqa_core.views.cards import episode_html
from cfvqa_core.web.organiser import managing
from cfvqa_core.web.organiser.job_list import NEW_STUDY, go_to, running_builds
from cfvqa_core.web.organiser.managing import study_menu
from cfvqa_core.web.organiser.review import review
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, pick_study, plain


def your_studies() -> None:
    building, names = running_builds(), study_names(site.workspace())
    if building:
        _building_now()
    try:
        with st.container(width=320):
            study = pick_study()
    except UserError as error:
        st.error(plain(str(error)), icon=":material/error:")
        if st.session_state.get("study") in names:
            managing.remove_button(st.session_state.study)
        return
    if not study:
        if not building:
            _invite()
    elif study.name in building and not site.log().is_in_use(study):
        st.caption(f"{plain(study.name)} is being built again. Its review returns when that ends.")
    else:
        _controls(study)
        _links(study)
        review(study)


def _invite() -> None:
    st.info(
        "A study appears here once it is built. Start from the sample, or add your own images first."
    )
    buttons = st.container(horizontal=True)
    if buttons.button("Make a study", type="primary"):
        go_to(NEW_STUDY)
    if buttons.button("Add your images"):
        st.switch_page("pages/data.py")


SHOWN = 2


@st.fragment(run_every=3)
def _building_now() -> None:
    for job in list_jobs(site.workspace()):
        if job.study and job.state == "running":
            with suppress(FileNotFoundError):  # a build that ends takes its episodes away
                _so_far(job)


def _so_far(job: Job) -> None:
    settings, episodes = parse_settings(job.arguments), made_so_far(site.workspace(), job)
    if settings.dropped and not episodes:  # a replacement shows none before it ends
        return
    size, folder = settings.pool + PRACTICE, made_so_far_folder(site.workspace(), job)
    with st.container(border=True):
        st.subheader(f"{plain(settings.name)} so far", anchor=False)
        if not episodes:
            st.caption(
                "Its episodes appear here as they are finished. You can close this page meanwhile."
            )
            return
        group = most_telling(settings.group_table.values())
        seen_with = in_sentence(group.code, {group.code: group.label})
        st.caption(
            f"{min(len(episodes), size)} of {size} episodes, the newest first, as seen with "
            f"{plain(seen_with)}. The very first may still change."
        )
        everything = len(episodes) > SHOWN and st.toggle("Show them all", key=f"all-{job.id}")
        for episode in episodes[::-1][: None if everything else SHOWN]:
            st.html(episode_html(lambda name: (folder / name).read_bytes(), episode, group.code))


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


def _controls(study: Study) -> None:
    log = site.log()
    state, (built, note) = log.status(study).state, st.session_state.get("just_built", ("", ""))
    if built == study.name and state == "draft":
        st.success(plain(note), icon=":material/check_circle:")
    with st.container(horizontal=True, vertical_alignment="center"):
        _attendance(study, state)
        if st.button(
            "Change",
            icon=":material/edit:",
            help=CHANGE_COPY if log.is_in_use(study) else CHANGE_DRAFT,
        ):
            go_to(NEW_STUDY, changing=study.settings)
        if st.button("Results", icon=":material/monitoring:"):
            st.session_state.study = study.name
            st.switch_page("pages/results.py")
        study_menu(study)
        opening = state != "open"
        pressed = st.button(
            "Open the study" if opening else "Close the study",
            key=f"once-state-{study.name}-{state}",
            type="primary" if opening else "secondary",
        )
    seen, st.session_state["reviewed"] = st.session_state.get("reviewed"), study.key
    with explained():
        if pressed and seen != study.key:
            raise UserError(f"{study.name} was built again just now. Review it, and then open it.")
        if pressed:
            studies.set_state(study, "open" if opening else "closed")
            st.rerun()
        study.check_images()
    st.caption(plain(f"Data: {study.settings.dataset} · {study.made_with}"))


@st.fragment(run_every=3)
def _attendance(study: Study, state: str) -> None:
    if key_in(study.folder) != study.key or site.log().status(study).state != state:
        st.rerun()  # a command or another tab has changed it
    joined, finished = site.log().people(study)
    counts = f"{joined:,} joined, {finished:,} of {study.settings.participants:,} finished"
    if joined:
        live = site.live_results(study, simulated=False)
        if excluded := live.shared(headcount, study_rules(live)).excluded:
            counts += f", {excluded:,} excluded"
    st.markdown(f"{STATES[state]} &nbsp;{counts}", width="stretch")


def _links(study: Study) -> None:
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
            revoke = f"Revoke the stakeholders' link to {plain(study.name)}"
            label = revoke if status.share else "Make a stakeholders' link"
            if st.button(label, key=f"once-share-{study.key}-{bool(status.share)}"):
                studies.share(study, revoke=bool(status.share))
                st.rerun()
        if site.is_private():
            st.info(PRIVATE, icon=":material/lan:")
