"""The retrieval page's images, each drawn as soon as the model has answered."""

from itertools import islice

import streamlit as st

from cfvqa_core.counterfactuals.retrieval.alternatives import Match, judge_matches
from cfvqa_core.datasets.dataset import Dataset, Item
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.web.cards import card
from cfvqa_core.web.explorer.probing import FIRST_USE

PAGE, ACROSS = 8, 4


def show_matches(
    model: CachedModel, dataset: Dataset, question: str, matches: list[Match], only_wrong: bool
) -> None:
    wanted, shown = st.session_state.get("wanted", {}).get(question, PAGE), 0
    rows = range(0, min(wanted, len(matches)), ACROSS)
    places = [column for _ in rows for column in st.columns(ACROSS)]
    with st.spinner(f"Asking the model. {FIRST_USE}", show_time=True):
        for match, said, wrong in islice(
            judge_matches(model, dataset, matches, only_wrong), wanted
        ):
            item = match.item
            kind = "Same question" if match.same_question else "Related question"
            html = card(
                as_shown(dataset.image_path(item)),
                f"True answer: {item.answer}",
                f"Model: {said.answer}",
                said.confidence,
                flag="wrong" * wrong,
                notes=[item.question, f"{kind}, similarity {match.similarity:.2f}"],
            )
            with places[shown]:
                st.html(html)
                _actions(item)
            shown += 1
    if not shown:
        st.info("No image passes these filters. Loosen one.")
    elif shown == wanted < len(matches):
        more = {"wanted": {question: wanted + PAGE}}
        st.button("Show more", on_click=st.session_state.update, kwargs=more)


def _actions(item: Item) -> None:
    row = st.container(horizontal=True, gap="small")
    if row.button("To generator", f"edit-{item.id}", type="tertiary", icon=":material/ink_eraser:"):
        st.session_state.update(sent_item=item, generating=True)
        st.switch_page("pages/generator.py")
    if row.button(
        "Search from it", f"start-{item.id}", type="tertiary", icon=":material/image_search:"
    ):
        st.session_state.start_item = item
        st.rerun()
