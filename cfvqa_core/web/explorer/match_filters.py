"""The retrieval page's question, the image that it starts from, and its filters."""

import streamlit as st

from cfvqa_core.counterfactuals.retrieval.alternatives import Match, count_answers, narrow
from cfvqa_core.datasets.dataset import Dataset, Item
from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.datasets.text.questions import check_question
from cfvqa_core.judging.judge import Judge
from cfvqa_core.views.cards import Card, light_copy
from cfvqa_core.web.explorer.address import Address

NAMES = (
    *("dataset", "item", "question", "model", "precision"),
    *("related", "similarity", "unlike", "only", "wrong", "shown"),
)
"""What the page's address holds."""
NO_FILTERS = dict.fromkeys(("unlike", "only", "shown"), "")
"""Resets those that belong to one question."""
ANY = "(any answer)"
PAGE, MOST_SHOWN = 6, 600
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
    st.html(Card(image, "Starting from this image", truth=start.answer).html)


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
