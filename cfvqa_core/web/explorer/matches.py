"""The retrieval page's question, its filters, and the images that pass them."""

from dataclasses import replace
from itertools import islice

import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from cfvqa_core.counterfactuals.retrieval import Match, count_answers, judge_matches, narrow
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.images import light_copy
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.datasets.text.questions import check_question
from cfvqa_core.judging.judge import Judge
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.views.cards import Card, Said
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.explorer.model_menu import FIRST_USE
from cfvqa_core.web.widgets import component

NAMES = (
    *("dataset", "item", "question", "model", "precision"),
    *("related", "similarity", "unlike", "only", "wrong", "shown"),
)
"""What the page's address holds."""
NO_FILTERS = dict.fromkeys(("unlike", "only", "shown"), "")
"""Resets those that belong to one question."""
ANY = "(any answer)"
ACROSS, PAGE, MOST_SHOWN = 3, 6, 600
SIMILARITIES = [f"{hundredths / 100:.2f}" for hundredths in range(30, 101, 5)]


def pick_question(address: Address, dataset: Dataset, start: Item | None) -> str:
    common = [items[0].question for items in list(dataset.by_question.values())[:300]]
    question = address.get("question", start.question if start else common[0])
    st.selectbox(
        "Pick a question, or type your own",
        list(dict.fromkeys([*common, question])),
        accept_new_options=True,
        **address.bound("question", question, item="", **NO_FILTERS),
    )
    return check_question(question)


def pick_similarity(address: Address) -> float | None:
    """How similar a related question must be, or None to leave such questions out."""
    bound = address.bound("related", bool(address.get("related")))
    if not st.toggle("Include related questions", help="They may mean something else.", **bound):
        return None
    bound = address.bound("similarity", address.choice("similarity", ["0.80", *SIMILARITIES]))
    return float(st.select_slider("Similarity of at least", SIMILARITIES, **bound))


def show_start(dataset: Dataset, start: Item) -> None:
    image = light_copy(dataset.image_path(start))
    st.html(Card(image, "Starting from this image", start.question, truth=start.shown_answer).html)


def filter_matches(
    address: Address, judge: Judge, matches: list[Match], start: Item
) -> list[Match]:
    """By default, those whose answer is not that of the image that the search starts from."""
    known = list(dict.fromkeys([*list(count_answers(matches))[:200], normalise(start.answer)]))
    unlike, only = address.get("unlike", normalise(start.answer)), address.values.get("only", [])
    # An answer that no match has still filters, and so stays on show.
    known = [each for each in dict.fromkeys([*known, unlike, *only]) if each != ANY]
    left, right = st.columns(2)
    left.selectbox("An answer other than", [ANY, *known], **address.bound("unlike", unlike))
    right.multiselect("Only these answers", known, placeholder="Any", **address.bound("only", only))
    st.toggle("Only where the model is wrong", **address.bound("wrong", bool(address.get("wrong"))))
    return narrow(judge, matches, None if unlike == ANY else unlike, only)


def wanted_count(address: Address) -> int:
    given = address.get("shown")
    return min(max(int(given), PAGE), MOST_SHOWN) if given.isdecimal() and len(given) < 6 else PAGE


def show_matches(
    address: Address, model: CachedModel, dataset: Dataset, matches: list[Match]
) -> None:
    """Every card is first drawn without its answer, so none of an earlier search stays on show."""
    wanted, only_wrong = wanted_count(address), bool(address.get("wrong"))
    status, first = st.container(horizontal=True, vertical_alignment="center"), matches[:wanted]
    heading = status.container(width="content").empty()
    heading.subheader(
        "Alternatives" if only_wrong else f"Alternatives: {len(matches):,}", anchor=False
    )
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
    if only_wrong:
        more = " so far" if shown == wanted < len(matches) else ""
        heading.subheader(f"Alternatives that the model gets wrong: {shown}{more}", anchor=False)
    if not shown:
        st.info(_why_none(address, len(matches)))
    elif shown == wanted < len(matches):
        st.button("Show more", on_click=address.change, kwargs={"shown": wanted + PAGE})


def _why_none(address: Address, alternatives: int) -> str:
    if alternatives:
        return f"The model gets none of the {alternatives:,} wrong. Switch that filter off to see them."
    if address.get("only"):
        return "No alternative has one of those answers. Choose others, or clear that filter."
    more = "" if address.get("related") else " Include related questions, or try another."
    return f"No image that was asked this has another answer.{more}"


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


def scroll_to_top_on_change(value: str) -> None:
    component("scroll", "explorer", ("scroll.js",), "canvas.css")(
        key="scroll", data={"value": value}
    )
