"""Show a build's episodes as they are finished."""

import streamlit as st

from cfvqa_core.jobs.builds import made_so_far, made_so_far_folder
from cfvqa_core.jobs.status import Job, list_jobs
from cfvqa_core.study.episodes import PRACTICE
from cfvqa_core.study.groups import most_telling
from cfvqa_core.study.settings import parse_settings
from cfvqa_core.web.cards import episode_cards
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import plain

SHOWN = 2


def running_builds() -> list[Job]:
    return [
        job for job in list_jobs(site.workspace()) if job.kind == "build" and job.state == "running"
    ]


@st.fragment(run_every=3)
def building_now() -> None:
    for job in running_builds():
        _show(job)


def _show(job: Job) -> None:
    settings, episodes = parse_settings(job.arguments), made_so_far(site.workspace(), job)
    size, folder = settings.pool + PRACTICE, made_so_far_folder(site.workspace(), job)
    with st.container(border=True):
        st.subheader(f"{plain(settings.name)} so far", anchor=False)
        if not episodes:
            st.caption(
                "Its episodes appear here as they are finished. You can close this page meanwhile."
            )
            return
        group = most_telling(settings.group_table.values())
        st.caption(
            f"{min(len(episodes), size)} of {size} episodes, the newest first, as seen with "
            f"{plain(group.label.lower())}. The very first may still change."
        )
        everything = len(episodes) > SHOWN and st.toggle("Show them all", key=f"all-{job.id}")
        for episode in episodes[::-1][: None if everything else SHOWN]:
            st.html(episode_cards(lambda name: (folder / name).read_bytes(), episode, group.code))
