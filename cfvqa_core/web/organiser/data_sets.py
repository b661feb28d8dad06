"""Add a data set, and see what was read."""

import streamlit as st

from cfvqa_core.authoring.feasibility import describe_capacity
from cfvqa_core.datasets.download import TERMS
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.datasets.importing import check_new_name, start_table
from cfvqa_core.jobs.importing import start_adding, start_download
from cfvqa_core.web.cards import card, grid, table
from cfvqa_core.web.organiser.job_list import NEW_STUDY, go_to
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, pick_dataset

EXAMPLE = (
    "image,question,answer\nkitchen.jpg,What color is the cup?,red\nstreet.jpg,How many cars "
    "are there?,2"
)
SKIPS_SHOWN = 200


def data_sets() -> None:
    adding, added = st.columns([2, 3], gap="large")
    with adding:
        _add_own()
        _fetch()
    with added, explained():
        _describe()


def _add_own() -> None:
    with st.form("add-data", clear_on_submit=False):
        st.subheader("Add your own", anchor=False)
        st.caption(
            "Images, and a table like this one. Ask each question about four or more images."
        )
        st.code(EXAMPLE, language=None, wrap_lines=True)
        name = st.text_input("Name for the data set", placeholder="my-photos").strip()
        files = st.file_uploader("A zip, or a table with its images", accept_multiple_files=True)
        path = st.text_input("Or a folder on the server", placeholder="~/photos").strip().strip('"')
        buttons = st.container(horizontal=True)
        adding = buttons.form_submit_button("Add data set", type="primary")
        listing = buttons.form_submit_button("No table yet? Start one")
    if not (adding or listing):
        return
    with explained():
        if adding:
            check_new_name(site.workspace(), name)
            uploads = [(file.name, file.getvalue()) for file in files]
            start_adding(site.workspace(), name, path, uploads)
        else:
            blank = start_table(path, [file.name for file in files])
            st.download_button(
                "questions.csv",
                blank,
                "questions.csv",
                icon=":material/download:",
                on_click="ignore",
            )
            st.caption(
                "It lists your images. Fill in the questions and answers, copying a row to ask more "
                "about one image. Save it beside the images, or upload it with them."
            )


def _fetch() -> None:
    with st.expander("Or fetch real photos: VQA v2"), st.form("get-data", border=False):
        st.caption(TERMS)
        images = st.number_input("Photos", 50, 40_000, 1000, 100, help="About 160 kB each.")
        name = st.text_input("Name", "vqa-v2").strip()
        mirror = st.text_input("Mirror", placeholder="Leave empty for the official files").strip()
        if st.form_submit_button("Fetch VQA v2"):
            with explained():
                check_new_name(site.workspace(), name)
                start_download(site.workspace(), name, images, mirror)


def _describe() -> None:
    dataset = pick_dataset()
    counts = {
        "Images": len(dataset.by_image),
        "Questions": len(dataset.items),
        "With attention maps": len(dataset.mapped_items()),
        "Skipped": len(dataset.skipped),
    }
    for column, (label, count) in zip(st.columns(4), counts.items(), strict=True):
        column.metric(label, f"{count:,}")
    st.write(describe_capacity(dataset))
    by_image = enumerate(list(dataset.by_image.values())[:6])
    varied = [items[place % len(items)] for place, items in by_image]
    cards = (
        card(as_shown(dataset.image_path(i)), notes=[i.question, f"Answer: {i.answer}"])
        for i in varied
    )
    st.html(grid(cards, 3))
    if dataset.skipped:
        st.html(
            table(
                [
                    {"Skipped": each.where, "Why": each.reason}
                    for each in dataset.skipped[:SKIPS_SHOWN]
                ]
            )
        )
    if st.button("Make a study from it", icon=":material/arrow_forward:"):
        go_to(NEW_STUDY, dataset=dataset.name, changing=None)
