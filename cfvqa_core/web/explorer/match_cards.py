"""The retrieval page's images, which get the model's answers as they arrive."""

from dataclasses import replace
from itertools import islice

import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from cfvqa_core.counterfactuals.retrieval.alternatives import Match, judge_matches
from cfvqa_core.datasets.dataset import Dataset, Item
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.views.cards import Card, Said, light_copy
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.explorer.match_filters import NO_FILTERS, PAGE, wanted_count
from cfvqa_core.web.explorer.probing import FIRST_USE

ACROSS = 3


def show_matches(
    address: Address, model: CachedModel, dataset: Dataset, matches: list[Match]
) -> None:
    """Every card is first drawn without its answer, so none of an earlier search stays on show."""
    wanted, only_wrong = wanted_count(address), bool(address.get("wrong"))
    status, first = st.container(horizontal=True, vertical_alignment="center"), matches[:wanted]
    status.subheader(f"Alternatives: {len(matches):,}", anchor=False, width="content")
    places = [place for _ in first[::ACROSS] for place in st.columns(ACROSS)]
    pictures = [
        place.html(Card().html if only_wrong else _card(dataset, match))
        for place, match in zip(places, first, strict=False)
    ]
    if not only_wrong:
        for place, match in zip(places, first, strict=False):
            _show_actions(place, address, dataset, match.item)
    shown = 0
    with status, st.spinner(f"Asking the model. {FIRST_USE}", show_time=True):
        judged = judge_matches(model, dataset, matches, only_wrong)
        for match, said, wrong in islice(judged, wanted):
            pictures[shown].html(_card(dataset, match, said, wrong))
            if only_wrong:
                _show_actions(places[shown], address, dataset, match.item)
            shown += 1
    for picture in pictures[shown:]:
        picture.empty()
    if not shown:
        st.info("No image passes these filters. Loosen one.")
    elif shown == wanted < len(matches):
        st.button("Show more", on_click=address.change, kwargs={"shown": wanted + PAGE})


def _card(
    dataset: Dataset, match: Match, said: Answer | None = None, wrong: bool = False
) -> Markup:
    kind = "Same question" if match.same_question else "Related question"
    reply = Said(said.answer, said.confidence) if said else Said("\u2026")
    return Card(
        light_copy(dataset.image_path(match.item)),
        f"True answer: {match.item.shown_answer}",
        match.item.question,
        [replace(reply, who="Model", flag="wrong" if wrong else "")],
        notes=[f"{kind}, similarity {match.similarity:.2f}"],
    ).html


def _show_actions(place: DeltaGenerator, address: Address, dataset: Dataset, item: Item) -> None:
    row = place.container(horizontal=True, gap="small")
    if row.button("To generator", f"edit-{item.id}", type="tertiary", icon=":material/ink_eraser:"):
        models = {name: address.get(name) for name in ("model", "precision") if address.get(name)}
        picture = {"dataset": dataset.name, "item": item.id}
        st.switch_page("pages/generator.py", query_params=picture | models)
    row.button(
        "Search from it",
        f"start-{item.id}",
        type="tertiary",
        icon=":material/image_search:",
        on_click=address.change,
        kwargs=NO_FILTERS | {"item": item.id, "question": ""},
    )
