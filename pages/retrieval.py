"""Find real images that were asked the same question and have another answer."""

import streamlit as st

from cfvqa_core.counterfactuals.retrieval.alternatives import count_answers, narrow
from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.datasets.text.questions import check_question
from cfvqa_core.reporting import charts
from cfvqa_core.web.explorer import probing
from cfvqa_core.web.explorer.match_cards import show_matches
from cfvqa_core.web.server.access import require_organiser
from cfvqa_core.web.widgets import explained, pick_dataset, plain

require_organiser()
st.title("Retrieval", anchor=False)
st.write("Real images that were asked the same question, but have a different answer.")

with explained():
    left, middle, right = st.columns([1, 2, 1])
    with left:
        dataset = pick_dataset()
    start = st.session_state.get("start_item")
    start = start if start and start in dataset else None
    common = [items[0].question for items in list(dataset.by_question.values())[:300]]
    options = list(dict.fromkeys([start.question, *common] if start else common))
    question = check_question(
        str(middle.selectbox("Pick a question, or type your own", options, accept_new_options=True))
    )
    with right:
        model = probing.pick_model()

    filters, spread = st.columns(2, gap="large")
    related = None
    if filters.toggle("Include related questions", help="They may mean something else."):
        related = filters.slider("Similarity of at least", 0.3, 1.0, 0.8, 0.01)
    with st.spinner("Searching"):
        retriever = probing.retriever(dataset)
        matches = retriever.search(question, related=related)
    if not matches:
        st.info(
            plain(
                "No image was asked that. The nearest questions are: "
                f"{' '.join(retriever.suggestions(question))}"
            )
        )
        st.stop()

    answers = count_answers(matches)
    spread.vega_lite_chart(
        [{"label": answer, "value": count} for answer, count in answers.items()][:7],
        charts.bars(f"Commonest answers among {len(matches):,} images"),
    )
    with filters:
        known = list(answers)[:200]
        own = normalise((start or matches[0].item).answer)
        left, right = st.columns(2)
        unlike = left.selectbox(
            "An answer other than",
            known,
            known.index(own) if own in known else None,
            placeholder="Any",
            required=False,
        )
        only = right.multiselect("Only these answers", known, placeholder="Any")
        only_wrong = st.toggle("Only where the model is wrong")
    show_matches(
        probing.cached_model(model), dataset, question, narrow(matches, unlike, only), only_wrong
    )
