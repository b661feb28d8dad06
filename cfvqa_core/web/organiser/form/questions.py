"""Write the questions that participants are asked before and after the episodes."""

from collections.abc import Sequence
from itertools import zip_longest

import streamlit as st

from cfvqa_core.study.questions import MAX_QUESTIONS, Question
from cfvqa_core.study.texts import Text
from cfvqa_core.web.organiser.form.fields import Fields, Values

WHEN = {"before": "Before", "after": "After"}
KINDS = {"choice": "A choice", "scale": "A scale", "text": "Free text"}
OPTIONS_HELP = "One on each line. A scale with none runs from 1 to 7."


def edit_questions(fields: Fields, languages: Sequence[str]) -> list[Values]:
    started = dict(enumerate(fields.start.questions))
    # By a number that is never used again, so that a new question inherits nothing that was typed.
    shown = st.session_state.setdefault(fields.key("questions"), dict.fromkeys(started, True))
    questions = []
    for number in [number for number, kept in shown.items() if kept]:
        blank = Question(id=f"q{number + 1}", kind="choice", text="", options=[])
        with st.container(border=True):
            questions.append(
                _question(fields, f"question-{number}", started.get(number, blank), languages)
            )
            st.button(
                "Remove this question",
                key=fields.key(f"remove-{number}"),
                type="tertiary",
                icon=":material/delete:",
                on_click=shown.update,
                args=({number: False},),
            )
    st.button(
        "Add a question",
        icon=":material/add:",
        disabled=len(questions) >= MAX_QUESTIONS,
        on_click=shown.update,
        args=({len(shown): True},),
    )
    return questions


def _question(fields: Fields, name: str, start: Question, languages: Sequence[str]) -> Values:
    given: Values = {
        "text": fields.text("Question", f"{name}-text", start.text, languages, height="content")
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for key, label, labels in (("when", "Asked", WHEN), ("kind", "Answered by", KINDS)):
            choice = fields.choice(label, f"{name}-{key}", labels, default=getattr(start, key))
            (given[key],) = choice.values()
        given["id"] = st.text_input(
            "Column in the export", start.id, width=170, **fields.kept(f"{name}-id")
        ).strip()
        given["required"] = st.toggle("Required", start.required, **fields.kept(f"{name}-required"))
    if given["kind"] != "text":
        lines = fields.text(
            "Options", f"{name}-options", _as_lines(start.options), languages, help=OPTIONS_HELP
        )
        given["options"] = _as_options(lines)
    return given


def _as_lines(options: Sequence[Text]) -> Text:
    """All options as one text, a line for each."""
    languages = {language for each in options if isinstance(each, dict) for language in each}

    def lines(language: str) -> str:
        return "\n".join(
            each if isinstance(each, str) else each.get(language, "") for each in options
        )

    return {language: lines(language) for language in languages} or lines("")


def _as_options(lines: Text) -> list[Text]:
    def split(text: str) -> list[str]:
        return [line.strip() for line in text.splitlines() if line.strip()]

    if isinstance(lines, str):
        return [*split(lines)]
    # A language with too few lines gets empty options, which the settings then refuse by number.
    rows = zip_longest(*map(split, lines.values()), fillvalue="")
    return [dict(zip(lines, row, strict=True)) for row in rows]
