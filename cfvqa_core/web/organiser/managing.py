"""Copy, hand over and remove a study; unpack one; back the workspace up."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from cfvqa_core.api.backups import check_backup
from cfvqa_core.api.packs import left_out, unpack_study
from cfvqa_core.api.studies import Removal, copy_study, free_name, plan_removal, remove_study
from cfvqa_core.base.files import scratch_folder
from cfvqa_core.participation.log.response_log import postgres_url
from cfvqa_core.study.frozen import Study
from cfvqa_core.web.organiser.job_list import STUDIES, go_to
from cfvqa_core.web.server import site
from cfvqa_core.web.server.downloads import BACKUP_PATH, pack_path
from cfvqa_core.web.widgets import explained, forget, plain, progress_bar

_COPY, _PACK, _REMOVE = (
    ":material/content_copy: Copy",
    ":material/package_2: Hand over",
    ":material/delete: Remove",
)


def study_menu(study: Study) -> None:
    chosen = st.menu_button("More", [_COPY, _PACK, _REMOVE], key="study-menu")
    if chosen == _COPY:
        _copy(study)
    elif chosen == _PACK:
        _pack(study)
    elif chosen == _REMOVE:
        _remove(plan_removal(site.workspace(), study.name))


def remove_button(name: str) -> None:
    """For a study that is too damaged to be shown."""
    if st.button(f"Remove {plain(name)}", icon=":material/delete:"):
        with explained():
            _remove(plan_removal(site.workspace(), name))


def workspace_tools() -> None:
    for column, tool in zip(st.columns(3, border=True), (_unpack, _back_up, _restore), strict=True):
        with column, explained():
            tool()


@st.dialog("Copy the study")
def _copy(study: Study) -> None:
    st.write("The copy is a draft with the same episodes and settings, and no responses or links.")
    with st.form("copy", border=False):
        name = st.text_input(
            "The copy's name", free_name(site.workspace(), study.name), max_chars=60
        )
        pressed = st.form_submit_button("Make the copy", key="once-copy", type="primary")
    if pressed:
        with explained():
            go_to(STUDIES, study=copy_study(site.workspace(), study, name.strip()).name)


@st.dialog("Hand the study over")
def _pack(study: Study) -> None:
    st.write(
        "With one zip, a colleague can run this study without the model or the data set. It holds "
        "the study's pictures, so check that you may pass those on."
    )
    with_responses = st.checkbox("Add the responses, so that they can recompute the results")
    st.caption(left_out(with_responses))
    st.link_button(
        "Download the pack",
        pack_path(study.name, with_responses),
        type="primary",
        icon=":material/download:",
    )


@st.dialog("Remove the study?")
def _remove(removal: Removal) -> None:
    st.write(plain(removal.sentence))
    with st.form("remove", border=False):
        typed = removal.name
        if removal.lost.people:
            typed = st.text_input(f"To go on, type its name: {plain(removal.name)}")
        pressed = st.form_submit_button(
            f"Remove {plain(removal.name)} for good",
            key=f"once-remove-{removal.name}",
            icon=":material/delete:",
        )
    if pressed and typed.strip() != removal.name:
        st.error("That is not its name, so nothing was removed.", icon=":material/error:")
    elif pressed:
        with explained():
            remove_study(site.workspace(), removal)
            forget("study")
            st.toast(f"{plain(removal.name)} is removed.", icon=":material/delete:")
            go_to(STUDIES)


def _unpack() -> None:
    st.subheader("Take a study over", anchor=False)
    st.write(
        "Add a study that someone packed for you. It needs no model, and nothing in it is run."
    )
    upload = st.file_uploader("The pack", type="zip", key="pack")
    name = st.text_input("Its name here", placeholder="Its own, numbered if taken", max_chars=60)
    if st.button("Unpack it", key="once-unpack", type="primary", disabled=not upload) and upload:
        with _on_disk(upload) as path, progress_bar() as progress:
            study = unpack_study(site.workspace(), path, name.strip(), progress)
        go_to(STUDIES, study=study.name)


def _back_up() -> None:
    st.subheader("Back up", anchor=False)
    log = "the responses from PostgreSQL" if postgres_url() else "all responses"
    st.write(f"Save the data sets, studies, model reports and {log}. People can go on answering.")
    st.link_button("Download a backup", BACKUP_PATH, icon=":material/download:")
    st.caption(
        "It holds people's answers and your secret link, so keep it where only you can read it. "
        "A large one takes a while to start. This command writes a file that is private already:"
    )
    st.code("cfvqa backup backup.zip", language=None, wrap_lines=True)


def _restore() -> None:
    st.subheader("Restore", anchor=False)
    st.write("Stop this server, then run the command. It keeps whatever it replaces.")
    st.code("cfvqa restore FILE.zip", language=None, wrap_lines=True)
    upload = st.file_uploader("Check a backup first", type="zip", key="backup")
    if st.button("Check it", disabled=not upload) and upload:
        with _on_disk(upload) as path, progress_bar() as progress:
            found = check_backup(site.workspace(), path, progress)
        st.success(plain(found), icon=":material/check_circle:")


@contextmanager
def _on_disk(upload: UploadedFile) -> Iterator[Path]:
    with scratch_folder(site.workspace().data) as scratch:
        path = scratch / Path(upload.name.replace("\\", "/")).name[-100:]
        path.write_bytes(upload.getbuffer())
        yield path
