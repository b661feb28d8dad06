"""Find real images that were asked the same question and have another answer."""

import streamlit as st

from cfvqa_core.counterfactuals.retrieval import count_answers
from cfvqa_core.views import charts
from cfvqa_core.views.wording import count_of
from cfvqa_core.web.explorer import matches as parts
from cfvqa_core.web.explorer import model_menu, pictures
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.server.access import require_organiser
from cfvqa_core.web.widgets import explained, plain

require_organiser()
address = Address.of("retrieval", parts.NAMES)
st.title("Retrieval", anchor=False)
st.write("Real images that were asked the same question, but have a different answer.")

with explained():
    left, middle, right = st.columns([2, 4, 3])
    with left:
        dataset = pictures.pick_dataset(address, **parts.NO_FILTERS)
    with right:
        model_menu.model_select(address)
    with st.container():
        start = pictures.addressed_item(address, dataset)
        parts.scroll_to_top_on_change(address.get("item"))
    with middle:
        question = parts.pick_question(address, dataset, start)

    origin, filters, spread = st.columns([2, 4, 3])
    with filters:
        related = parts.pick_similarity(address)
    with spread, st.spinner("Searching"):
        retriever = model_menu.retriever(dataset)
        matches = retriever.search(question, related=related)
    if not matches:
        nearest = " ".join(retriever.suggestions(question))
        st.info(plain(f"No image was asked that. The nearest questions are: {nearest}"))
        st.stop()

    start = start or matches[0].item
    with origin:
        parts.show_start(dataset, start)
    with filters:
        kept = parts.filter_matches(address, retriever.judge, matches, start)
    spread.vega_lite_chart(
        [{"label": answer, "value": count} for answer, count in count_answers(matches).items()][:7],
        charts.bars(f"Commonest answers among {count_of(len(matches), 'image')}").spec,
    )
    model = model_menu.chosen_model(address)
    parts.show_matches(address, model, dataset, kept)
    st.caption(plain(model_menu.model_credit(model.spec)))
