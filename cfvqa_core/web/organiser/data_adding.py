"""Bring a data set: give the files, check how they are read, and add them."""

from dataclasses import replace

import streamlit as st

from cfvqa_core.api.data import Preview, start_table
from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.download import TERMS
from cfvqa_core.datasets.readers.answers import AnswerKind
from cfvqa_core.datasets.readers.columns import CHOOSABLE
from cfvqa_core.datasets.readers.layouts import SeveralTables
from cfvqa_core.jobs.importing import Given, preview_given, start_adding, start_download
from cfvqa_core.views.wording import count_of
from cfvqa_core.web.organiser.data_contents import answer_line, question_cards, skipped_rows
from cfvqa_core.web.organiser.job_list import choose_when_added
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, plain

EXAMPLE = """image,question,answer
kitchen.jpg,What color is the cup?,red
street.jpg,How many cars are there?,2"""
USUAL_NAME = "my-photos"
_ANSWER_KINDS: dict[str, AnswerKind | None] = {
    "As the table is laid out": None,
    "People's votes": "votes",
    "Each of them right": "accepted",
}
_FINDERS = (
    "The detector, which knows 80 everyday classes",
    "My own labels, in COCO, YOLO or Pascal VOC format",
)
_COLUMN_LABELS = {
    "image": "Images are in",
    "question": "Questions are in",
    "answer": "True answers are in",
    "attention": "Attention maps are in",
}
_UPLOADS = "Photos or a zip, with any table"
_DROPPED = "data-dropped"


def drop_zone() -> None:
    """For another page: what is dropped there is shown on the Data page, ready to be added."""
    if files := st.file_uploader(
        _UPLOADS, accept_multiple_files=True, label_visibility="collapsed"
    ):
        st.session_state[_DROPPED] = files
        st.switch_page("pages/data.py")


def own_files() -> tuple[Given, str]:
    """What was given, and a key that changes whenever that does."""
    st.subheader("Add your own", anchor=False)
    round_ = st.session_state.get("data-added", 0)  # new keys empty the widgets
    if dropped := st.session_state.get(_DROPPED, []):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(
                f":material/check: {count_of(len(dropped), 'file')} uploaded", width="stretch"
            )
            st.button("Discard", on_click=st.session_state.pop, args=(_DROPPED, None))
    else:
        st.caption(
            "Photos alone are enough: questions are written for them. "
            "If you have your own, add a table like this one."
        )
        st.code(EXAMPLE, language=None, wrap_lines=True)
    files = dropped + st.file_uploader(
        _UPLOADS,
        accept_multiple_files=True,
        key=f"data-files-{round_}",
        help="The table may be CSV, TSV, Excel, JSON or Parquet. The images may be in a zip.",
    )
    path = st.text_input(
        "Or a folder on the server", placeholder="~/photos", key=f"data-path-{round_}"
    )
    path = path.strip().strip('"')
    st.text_input("Name for the data set", placeholder=USUAL_NAME, key=f"data-name-{round_}")
    given = Given(path, [(file.name, file.getvalue()) for file in files])
    return given, digest(round_, path, *(file.file_id for file in files))


def add_buttons(given: Given) -> None:
    round_ = st.session_state.get("data-added", 0)
    buttons = st.container(horizontal=True)
    with explained():
        if buttons.button("Add data set", type="secondary" if given.is_empty else "primary"):
            name = "-".join(st.session_state[f"data-name-{round_}"].split()) or USUAL_NAME
            start_adding(site.workspace(), name, given)
            choose_when_added(name)
            st.session_state.update({"data-added": round_ + 1, _DROPPED: []})
            st.rerun()
    with explained():
        if buttons.button("Start a table of your own", type="tertiary"):
            _blank_table(given)


def _blank_table(given: Given) -> None:
    blank = start_table(given.path, [name for name, _ in given.uploads])
    st.download_button(
        "questions.csv", blank, "questions.csv", icon=":material/download:", on_click="ignore"
    )
    st.caption(
        "It lists your images. Fill in the questions and answers, copying a row to ask more "
        "about one image. Save it beside the images, or upload it with them."
    )


def fetch_form() -> None:
    with st.expander("Or fetch real photos: VQA v2"), st.form("get-data", border=False):
        st.caption(TERMS)
        images = st.number_input("Photos", 50, 40_000, 1000, 100, help="About 160 kB each.")
        name = st.text_input("Name", "vqa-v2").strip()
        mirror = st.text_input("Mirror", placeholder="Leave empty for the official files").strip()
        if st.form_submit_button("Fetch VQA v2"):
            with explained():
                start_download(site.workspace(), name, images, mirror)
                choose_when_added(name)


def check_reading(given: Given, key: str) -> Given:
    """Show how the first rows are read, and give back the user's corrections."""
    heading = st.empty()
    heading.subheader("Is this read correctly?", anchor=False)
    with explained():
        try:
            guessed = _preview(given, key)
        except SeveralTables as several:
            given = replace(
                given, table=st.selectbox("There are several tables. Read", several.names)
            )
            guessed = _preview(given, key)
        if guessed.photos:
            heading.subheader(f"Questions for {count_of(guessed.photos, 'photo')}", anchor=False)
            given, labels_key = _choose_questions(given, key)
            _show(_preview(given, digest(key, labels_key)))
            return given
        if "conversation" in guessed.columns:
            st.caption("It holds conversations. Each question in them is read with its reply.")
        elif guessed.header:
            given = replace(given, columns=_choose_columns(guessed, digest(key, given.table)))
        kind = st.radio(
            "Several answers to one question are",
            _ANSWER_KINDS,
            key=f"data-answers-{key}",
            horizontal=True,
            help="By the layout, a list with no repeats holds answers that are each right. "
            "Several columns, bars between answers and lists with repeats hold votes.",
        )
        given = replace(given, answers=_ANSWER_KINDS[kind])
        _show(_preview(given, key))
    return given


def _choose_questions(given: Given, key: str) -> tuple[Given, str]:
    """For photos with no table. The key changes whenever the labels do."""
    st.write("cfvqa will ask whether objects are there, how many there are, and on which side.")
    labels, labels_key = None, ""
    if st.radio("Objects are found by", _FINDERS, key=f"data-finder-{key}") == _FINDERS[1]:
        st.caption("Leave both of these empty if the labels are among the files that you gave.")
        files = st.file_uploader("Labels", accept_multiple_files=True, key=f"data-labels-{key}")
        path = st.text_input("Or their file or folder on the server", key=f"data-labelled-{key}")
        labels = Given(path.strip().strip('"'), [(file.name, file.getvalue()) for file in files])
        labels_key = digest(labels.path, *(file.file_id for file in files))
    own = st.text_area(
        "Questions of your own for every photo, one on each line",
        placeholder="Is the shelf tidy?",
        key=f"data-ask-{key}",
    )
    ask = [line for line in own.splitlines() if line.strip()]
    return replace(given, labels=labels, ask=ask), labels_key


def _preview(given: Given, key: str) -> Preview:
    return _kept_preview(given, digest(key, given.table, given.columns, given.answers, given.ask))


# Not for long, since files on the server may be corrected meanwhile.
@st.cache_resource(max_entries=8, ttl=60, show_spinner="Reading the first rows")
def _kept_preview(_given: Given, key: str) -> Preview:
    return preview_given(site.workspace(), _given)


def _choose_columns(guessed: Preview, key: str) -> dict[str, list[str]]:
    """Only what the user changed, or what would not be read without their word."""
    titles = [title for title in dict.fromkeys(guessed.header) if title]
    places, chosen = [*st.columns(2), *st.columns(2)], {}
    for name, place in zip(CHOOSABLE, places, strict=True):
        guess = list(dict.fromkeys(guessed.columns.get(name, [])))
        is_ambiguous = guessed.unclear is not None and len(guess) > 1
        default = [] if is_ambiguous else guess
        picked = place.multiselect(
            _COLUMN_LABELS[name],
            titles,
            default,
            key=f"data-{name}-{key}",
            placeholder="None" if name == "attention" else "Choose a column",
            select_all=False,
        )
        if picked != default:
            chosen[name] = picked
    lacks_answers = guessed.unclear and "answer" not in guessed.columns | chosen
    if lacks_answers and st.checkbox("It has no true answers", key=f"data-unanswered-{key}"):
        chosen["answer"] = []
    return chosen


def _show(found: Preview) -> None:
    if found.unclear:
        st.warning(plain(f"{found.unclear} Or choose the columns above."), icon=":material/help:")
        return
    if found.questions:
        st.html(
            question_cards(
                (each.jpeg, each.question, answer_line(each.answers, each.accepted))
                for each in found.questions
            )
        )
    for note in found.notes:
        st.caption(plain(note))
    if found.skipped:
        st.markdown(f"Of the first rows, **{len(found.skipped)} would be skipped.**")
        st.html(skipped_rows(found.skipped[:5]))
