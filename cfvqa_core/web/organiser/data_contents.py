"""What a data set holds, where to go with it, and how to remove it."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import streamlit as st
from markupsafe import Markup

from cfvqa_core.api.data import describe_loss, remove_dataset
from cfvqa_core.api.derived_data import export_zip, fits_a_download
from cfvqa_core.authoring.feasibility import describe_capacity
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.images import light_copy
from cfvqa_core.datasets.items import Skipped
from cfvqa_core.datasets.stored_format import SKIPPED_FILE, skipped_table
from cfvqa_core.jobs.importing import start_pairs
from cfvqa_core.views.cards import Card, grid, table
from cfvqa_core.web.organiser.form import start_study
from cfvqa_core.web.organiser.job_list import choose_when_added
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, forget, pick_dataset, plain

IMAGES_SHOWN = 4
ROWS_SHOWN = 50
_ROLES = {"original": "The photo", "removed": "Without the object", "sham": "Filled elsewhere"}
Shown = tuple[bytes, str, str]
"""An image, a question, and a line on its true answer."""


def contents() -> None:
    st.subheader("Your data sets", anchor=False)
    dataset = pick_dataset()
    _counts(dataset)
    st.html(_first_pair(dataset) if dataset.pairs else question_cards(_varied_questions(dataset)))
    st.write(describe_capacity(dataset))
    _next_steps(dataset)
    if dataset.notes:
        with st.expander("How it was read", expanded=len(dataset.notes) < 5):
            st.markdown("\n".join(f"- {plain(note)}" for note in dataset.notes[:ROWS_SHOWN]))
    if dataset.skipped:
        _skipped(dataset)


def question_cards(questions: Iterable[Shown]) -> Markup:
    return grid(Card(jpeg, question=asked, notes=[line]) for jpeg, asked, line in questions)


def skipped_rows(skipped: Sequence[Skipped]) -> Markup:
    return table([{"Skipped": each.where, "Why": each.reason} for each in skipped])


def answer_line(answers: Sequence[str], accepted: bool) -> str:
    if not answers:
        return "No true answer yet"
    if accepted or len(answers) == 1:
        return f"Answer: {' or '.join(dict.fromkeys(answers))}"
    counted = Counter(answers).most_common(3)
    return "Votes: " + ", ".join(f"{answer} ({count})" for answer, count in counted)


def _counts(dataset: Dataset) -> None:
    counts = {
        "Images": len(dataset.by_image),
        "Questions": len(dataset.items),
        "Pairs": len(dataset.pairs),
        "With attention maps": len(dataset.mapped_items()),
        "Skipped": len(dataset.skipped),
    }
    row = st.container(horizontal=True, gap="medium")
    for label, count in counts.items():
        if count:
            row.metric(label, f"{count:,}", width="content")


def _first_pair(dataset: Dataset) -> Markup:
    return grid(
        Card(
            light_copy(dataset.image_path(item)),
            _ROLES[item.about.role],
            item.question,
            notes=[f"Answer: {item.shown_answer}"],
        )
        for item in next(iter(dataset.pairs.values()))
        if item.about.role in _ROLES
    )


def _varied_questions(dataset: Dataset) -> Iterable[Shown]:
    for place, items in zip(range(IMAGES_SHOWN), dataset.by_image.values(), strict=False):
        item = items[place % len(items)]
        image = light_copy(dataset.image_path(item))
        line = (
            f"Answer: {item.shown_answer}"
            if len(item.answers) == 1
            else answer_line(item.answers, False)
        )
        yield image, item.question, line


def _next_steps(dataset: Dataset) -> None:
    buttons = st.container(horizontal=True)
    if buttons.button(
        "See where a model fails on it", type="primary", icon=":material/arrow_forward:"
    ):
        st.switch_page("pages/model.py")
    if not dataset.pairs and buttons.button(
        "Make pairs",
        key=f"once-pairs-{dataset.name}",
        help="Remove an object from each photo, to see whether a model notices that it is gone.",
    ):
        choose_when_added(start_pairs(site.workspace(), dataset.name))
        st.rerun()
    if buttons.button("Make a study from it"):
        start_study(dataset=dataset.name)
    with buttons:
        export_button("Export", dataset.name, dataset.name)
    if dataset.name != "sample" and buttons.button(
        "Remove", type="tertiary", icon=":material/delete:"
    ):
        _confirm_removal(dataset.name)


def export_button(label: str, dataset: str, stem: str, ids: Collection[str] | None = None) -> None:
    """A zip of the items with those ids, or of all."""
    workspace = site.workspace()
    fits = fits_a_download(workspace, dataset, ids)
    st.download_button(
        label,
        lambda: export_zip(workspace, dataset, ids),
        f"{stem}.zip",
        "application/zip",
        help="The images without their metadata, any masks, and metadata.csv."
        if fits
        else "It is too large for a browser. Use `cfvqa data export`.",
        icon=":material/download:",
        on_click="ignore",
        disabled=not fits,
    )


def _skipped(dataset: Dataset) -> None:
    st.html(skipped_rows(dataset.skipped[:ROWS_SHOWN]))
    st.download_button(
        f"Everything that was skipped ({len(dataset.skipped):,}), as CSV",
        lambda: skipped_table(dataset.skipped),
        f"{dataset.name}-{SKIPPED_FILE}",
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
    )


@st.dialog("Remove this data set?")
def _confirm_removal(name: str) -> None:
    with explained():
        st.write(plain(describe_loss(site.workspace(), name)))
        buttons = st.container(horizontal=True)
        if buttons.button("Keep it", type="primary"):
            st.rerun()
        if buttons.button(f"Remove {plain(name)}", key=f"once-remove-{name}"):
            remove_dataset(site.workspace(), name)
            forget("dataset")
            st.rerun()
