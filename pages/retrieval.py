"""Find real images that were asked the same question and have another answer."""

from collections import Counter

import altair as alt
import streamlit as st

from cfvqa_core.analysis.charts import PALETTE
from cfvqa_core.counterfactuals.alternatives import judge_matches
from cfvqa_core.counterfactuals.edits import check_question
from cfvqa_core.datasets.answers import differ, normalise
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.web import probing
from cfvqa_core.web.access import require_organiser
from cfvqa_core.web.cards import card
from cfvqa_core.web.widgets import explained, pick_dataset, plain

PAGE = 8

require_organiser()
st.title("Retrieval", anchor=False)
st.write("Real images that were asked the same question, but have a different answer.")

with explained():
    left, middle, right = st.columns([1, 2, 1])
    with left:
        dataset = pick_dataset()
    start = st.session_state.get("start_item")
    start = start if start and start in dataset.by_image.get(start.image, ()) else None
    common = [items[0].question for items in list(dataset.by_question.values())[:300]]
    options = list(dict.fromkeys([start.question, *common] if start else common))
    question = check_question(
        str(middle.selectbox("Pick a question, or type your own", options, accept_new_options=True))
    )
    with right:
        model = probing.pick_model()

    filters, spread = st.columns(2, gap="large")
    related = None
    if filters.toggle("Include related questions, which may mean something else"):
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

    answers = Counter(normalise(match.item.answer) for match in matches)
    bars = alt.Data(
        values=[{"answer": answer, "images": n} for answer, n in answers.most_common(7)]
    )
    counts = alt.X(
        "images:Q",
        title=f"Commonest answers among {len(matches):,} images",
        axis=alt.Axis(tickMinStep=1, format="d"),
    )
    spread.altair_chart(
        alt.Chart(bars, height=210)
        .mark_bar(color=PALETTE[0])
        .encode(counts, alt.Y("answer:N", sort=None, title=None))
    )
    with filters:
        known = [answer for answer, _ in answers.most_common(200)]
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
    matches = [
        match
        for match in matches
        if (not unlike or differ(match.item.answer, unlike))
        and (not only or normalise(match.item.answer) in only)
    ]

    lab, shown = probing.lab(model), 0
    wanted = st.session_state.get("wanted", {}).get(question, PAGE)
    columns = [column for _ in range(0, min(wanted, len(matches)), 4) for column in st.columns(4)]
    with st.spinner(f"Asking the model. {probing.FIRST_USE}", show_time=True):
        for match, said, wrong in judge_matches(lab, dataset, matches, only_wrong):
            item = match.item
            kind = "Same question" if match.same_question else "Related question"
            notes = [item.question, f"{kind}, similarity {match.similarity:.2f}"]
            image, title = as_shown(dataset.image_path(item)), f"True answer: {item.answer}"
            with columns[shown]:
                st.html(
                    card(
                        image,
                        title,
                        f"Model: {said.answer}",
                        said.confidence,
                        flag="wrong" * wrong,
                        notes=notes,
                    )
                )
                with st.container(horizontal=True, gap="small"):
                    if st.button(
                        "To generator",
                        key=f"edit-{item.id}",
                        type="tertiary",
                        icon=":material/ink_eraser:",
                    ):
                        st.session_state.update(sent_item=item, generating=True)
                        st.switch_page("pages/generator.py")
                    if st.button(
                        "Start here",
                        key=f"start-{item.id}",
                        type="tertiary",
                        icon=":material/image_search:",
                    ):
                        st.session_state.start_item = item
                        st.rerun()
            if (shown := shown + 1) == wanted:
                break
    if not shown:
        st.info("No image passes these filters. Loosen one.")
    elif shown == wanted < len(matches):
        st.button(
            "Show more",
            on_click=st.session_state.update,
            kwargs={"wanted": {question: wanted + PAGE}},
        )
