"""Read a lesson's cards before launch, and on a draft reword or drop them."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from cfvqa_core.api.studies import revise_draft
from cfvqa_core.authoring.references import lesson_score
from cfvqa_core.participation.catalogue import language_names, words_in
from cfvqa_core.participation.wording import card_text, lesson_ending
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.lesson import Card, Lesson
from cfvqa_core.web.cards import grid, panel_card
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, plain

LONGEST_CARD = 300


def show_lesson(study: Study) -> None:
    if not (lesson := study.manifest.lesson):
        return
    editable, language = not site.log().is_in_use(study), study.settings.languages[0]
    with st.expander("The lesson", expanded=editable, icon=":material/school:"):
        for number, card in enumerate(lesson.cards, 1):
            sentence, examples = st.columns(2, gap="medium")
            with sentence, explained():
                st.markdown(f"**Card {number}.** {plain(_text(study, card, language))}")
                if editable:
                    _edit(study, lesson, card)
            examples.html(grid(_example_cards(study, card), columns=2))
        st.markdown(plain(lesson_ending(lesson, words_in(language, site.workspace().locales))))


def _text(study: Study, card: Card, language: str) -> str:
    words = words_in(language, site.workspace().locales)
    return card_text(card, words, study.settings.languages[0])


def _example_cards(study: Study, card: Card) -> list[str]:
    flag = "" if card.expect else "wrong"
    return [
        panel_card(
            study.image, each.panel, "", flag, [each.panel.question, f"True answer: {each.truth}"]
        )
        for each in card.examples
    ]


def _edit(study: Study, lesson: Lesson, card: Card) -> None:
    key, names = f"{study.key}-{card.rule}-{card.text}", language_names(site.workspace().locales)
    ours = {each: _text(study, replace(card, text=""), each) for each in study.settings.languages}
    buttons = st.container(horizontal=True)
    with buttons.popover("Reword", key=f"reword-{key}"), st.form(f"words-{key}", border=False):
        typed = {
            each: st.text_area(
                names.get(each, each), _text(study, card, each), max_chars=LONGEST_CARD
            )
            for each in ours
        }
        st.caption(
            "Keep its meaning: the reference line follows the rule. Clear a box for our words."
        )
        if st.form_submit_button("Save the card", type="primary"):
            texts = {each: " ".join(typed[each].split()) or ours[each] for each in ours}
            reworded = replace(card, text="" if texts == ours else texts)
            _store(study, lesson, [reworded if each is card else each for each in lesson.cards])
    with buttons.popover("Drop", key=f"drop-{key}"):
        st.write("The card stays dropped, even if this draft is built again.")
        if st.button("Drop this card", key=f"confirm-{key}"):
            _store(study, lesson, [each for each in lesson.cards if each is not card])


def _store(study: Study, lesson: Lesson, cards: Sequence[Card]) -> None:
    changed = lesson.with_cards(cards)
    references = study.manifest.references | {"lesson": lesson_score(study.episodes.pool, changed)}
    revise_draft(site.workspace(), study, lesson=changed, references=references)
    st.rerun()
