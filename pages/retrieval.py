"""Find real images that were asked the same question and have another answer."""

import streamlit as st

from cfvqa_core.counterfactuals.retrieval.alternatives import count_answers
from cfvqa_core.views import charts
from cfvqa_core.views.wording import count_of
from cfvqa_core.web.explorer import match_filters, model_menu, pictures, probing
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.explorer.match_cards import show_matches
from cfvqa_core.web.explorer.scrolling import scroll_to_top_on_change
from cfvqa_core.web.server.access import require_organiser
from cfvqa_core.web.widgets import explained, plain

require_organiser()
address = Address.of("retrieval", match_filters.NAMES)
st.title("Retrieval", anchor=False)
st.write("Real images that were asked the same question, but have a different answer.")

with explained():
    left, middle, right = st.columns([2, 4, 3])
    with left:
        dataset = pictures.pick_dataset(address, **match_filters.NO_FILTERS)
    with right:
        model_menu.model_select(address)
    with st.container():
        start = pictures.addressed_item(address, dataset)
        scroll_to_top_on_change(address.get("item"))
    with middle:
        question = match_filters.pick_question(address, dataset, start)

    origin, filters, spread = st.columns([2, 4, 3])
    with filters:
        related = match_filters.pick_similarity(address)
    with spread, st.spinner("Searching"):
        retriever = probing.retriever(dataset)
        matches = retriever.search(question, related=related)
    if not matches:
        nearest = " ".join(retriever.suggestions(question))
        st.info(plain(f"No image was asked that. The nearest questions are: {nearest}"))
        st.stop()

    start = start or matches[0].item
    with origin:
        match_filters.show_start(dataset, start)
    with filters:
        kept = match_filters.filter_matches(address, retriever.judge, matches, start)
    spread.vega_lite_chart(
        [{"label": answer, "value": count} for answer, count in count_answers(matches).items()][:7],
        charts.bars(f"Commonest answers among {count_of(len(matches), 'image')}").spec,
    )
    model = model_menu.chosen_model(address)
    show_matches(address, model, dataset, kept)
    st.caption(plain(probing.model_credit(model.spec)))
