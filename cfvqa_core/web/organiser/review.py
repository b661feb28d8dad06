"""Look through a study's audit, lesson and episodes before launch, and drop some."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import streamlit as st

from cfvqa_core.api.builds import forecast
from cfvqa_core.api.links import guide_path, preview_path
from cfvqa_core.api.studies import Review, edit_cards, mark_to_drop
from cfvqa_core.authoring.audit import Audit, audit
from cfvqa_core.authoring.references import reference_lines
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.jobs.builds import start_build
from cfvqa_core.participation.catalogue import language_names, words_in
from cfvqa_core.participation.wording import card_text, lesson_ending
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.groups import most_telling
from cfvqa_core.study.lesson import Card, Lesson
from cfvqa_core.views import cards
from cfvqa_core.views.cards import episode_html, grid, panel_card, table
from cfvqa_core.views.wording import percent
from cfvqa_core.web.models import ask_to_accept
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, plain

PAGE = 6


def review(study: Study) -> None:
    st.subheader("Review", anchor=False)
    found = audit(study)
    _show_audit(study, found)
    if study.manifest.lesson:
        _show_lesson(study)
    _browse(study, found.flags)


def _tick(study: Study, episode: str, checkbox: str) -> None:
    mark_to_drop(study, episode, st.session_state[checkbox])


def _browse(study: Study, flags: Mapping[str, Sequence[str]]) -> None:
    episodes, groups, marked = list(study.by_id.values()), study.settings.groups, Review.of(study)
    practice = {each.id for each in study.episodes.practice}
    new = marked.new if len(marked.new) < len(episodes) else frozenset()
    if new and st.toggle(
        f"Only what is new since the last build ({len(new)})", True, key=f"new-{study.key}"
    ):
        episodes = [each for each in episodes if each.id in new]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        group = st.selectbox(
            "As seen by",
            groups,
            groups.index(most_telling(study.settings.group_table.values()).code),
            format_func=lambda code: study.labels[code],
            width=300,
            key=f"review-group-{study.name}-{groups}",
            persist_state="session",
        )
        first = st.selectbox(
            "Episodes",
            range(0, len(episodes), PAGE),
            format_func=lambda n: f"{n + 1} to {min(n + PAGE, len(episodes))} of {len(episodes)}",
            width=180,
            key=f"review-page-{study.key}-{len(episodes)}",
            persist_state="session",
        )
        st.link_button(
            "Preview as this group", preview_path(study, group), icon=":material/visibility:"
        )
    for episode in episodes[first : first + PAGE]:
        with st.container(border=True):
            if episode.id in marked.new:
                st.badge("New since the last build")
            st.html(episode_html(study.image, episode, group))
            for flag in flags.get(episode.id, ()):
                st.caption(f":material/warning: {plain(flag)}")
            key = f"drop-{study.key}-{episode.id}"
            st.checkbox(
                "Drop this practice episode" if episode.id in practice else "Drop this episode",
                episode.id in marked.to_drop,
                key=key,
                help=f'In study.toml: `dropped = ["{episode.id}"]`',
                on_change=_tick,
                args=(study, episode.id, key),
            )
    if marked.to_drop:
        _offer_replacing(study, marked.to_drop)


def _offer_replacing(study: Study, ticked: frozenset[str]) -> None:
    settings = study.settings_without(ticked)
    with st.container(key="replace", border=True), explained():
        row = st.container(horizontal=True, vertical_alignment="center")
        row.markdown(plain(forecast(site.workspace(), settings).sentence), width="stretch")
        if not ask_to_accept(settings.named_models):
            return
        if row.button(f"Replace {len(ticked)} dropped", key="once-replace", type="primary"):
            start_build(site.workspace(), settings)
            st.rerun()


SKIPS = {
    "unclear": "a person could dispute the outcome",
    "dropped": "dropped in review",
    "uneditable": "edits would show",
}


def _show_audit(study: Study, found: Audit) -> None:
    if lines := reference_lines(study.manifest.references):
        st.write(plain(" ".join(lines)))
    if found.warnings:
        st.warning(
            "\n".join(f"- {plain(warning)}" for warning in found.warnings),
            icon=":material/warning:",
        )
    title = "Audit" if found.warnings else "Audit: nothing to warn about"
    with st.expander(title, icon=":material/fact_check:"):
        for rows in (_balance(study, found), _changes(study, found), _rules(found)):
            if rows:
                st.html(table(rows))
        skipped = study.manifest.skipped.items()
        st.caption(" ".join(f"Skipped because {SKIPS[why]}: {count}." for why, count in skipped))


def _balance(study: Study, found: Audit) -> list[dict[str, str]]:
    true, false = task_named(study.settings.task).outcomes
    return [
        {
            "Tests": box.box.capitalize(),
            true: str(box.true),
            false: str(box.false),
            f"{true}, among those screened": f"{box.screened_true} of {box.screened}",
        }
        for box in found.boxes
    ]


def _changes(study: Study, found: Audit) -> list[dict[str, str]]:
    pool = len(study.episodes.pool)
    return [
        {
            "Examples": study.labels[code],
            "The first changes the answer": f"{least} of {pool}",
            "The second does": f"{most} of {pool}",
        }
        for code, (least, most) in found.example_changes.items()
    ]


def _rules(found: Audit) -> list[dict[str, str]]:
    return [
        {"Trivial rule": rule.capitalize(), "Scores": percent(score)}
        for rule, score in found.trivial.items()
    ]


LONGEST_CARD = 300


def _show_lesson(study: Study) -> None:
    if not (lesson := study.manifest.lesson):
        return
    editable, language = not site.log().is_in_use(study), study.settings.languages[0]
    with st.expander("The lesson", expanded=editable, icon=":material/school:"):
        for number, card in enumerate(lesson.cards, 1):
            sentence, examples = st.columns(2, gap="medium")
            with sentence, explained():
                st.markdown(f"**Card {number}.** {plain(_text(study, card, language))}")
                if editable:
                    _edit(study, lesson, card, number)
            examples.html(_examples(study, card))
        st.markdown(plain(lesson_ending(lesson, words_in(language, site.workspace().locales))))
        if lesson.cards:
            st.link_button("The guide, to print", guide_path(study), icon=":material/print:")
    if lesson.drills:
        with st.expander("The drills", icon=":material/exercise:"):
            st.caption("The last ones are asked only of someone who has missed their card.")
            st.html(grid(_drill_cards(study, lesson)))


def _drill_cards(study: Study, lesson: Lesson) -> Iterator[cards.Card]:
    for number, drill in enumerate(lesson.drills + lesson.repeats, 1):
        title, flag = f"Drill {number}", "" if drill.outcome else "wrong"
        yield panel_card(study.image, drill.panel, title, flag, drill.truth)
        if drill.counterfactual:
            yield panel_card(study.image, drill.counterfactual, f"{title}, edited", "changed")


def _text(study: Study, card: Card, language: str) -> str:
    words = words_in(language, site.workspace().locales)
    return card_text(card, words, study.settings.languages[0])


def _examples(study: Study, card: Card) -> str:
    flag = "" if card.expect else "wrong"
    shown = [panel_card(study.image, each.panel, "", flag, each.truth) for each in card.examples]
    return grid(shown, columns=2)


def _edit(study: Study, lesson: Lesson, card: Card, number: int) -> None:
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
            _store(study, [reworded if each is card else each for each in lesson.cards])
    with buttons.popover("Drop", key=f"drop-{key}"):
        st.write("The card stays dropped, even if this draft is built again.")
        if st.button(f"Drop card {number}", key=f"once-drop-{key}"):
            _store(study, [each for each in lesson.cards if each is not card])


def _store(study: Study, kept: Sequence[Card]) -> None:
    edit_cards(study, kept)
    st.rerun()
