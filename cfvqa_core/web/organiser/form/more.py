"""The settings that most studies leave as they are, a tab for each topic."""

from collections.abc import Sequence
from itertools import permutations, zip_longest

import streamlit as st

from cfvqa_core.authoring.tasks import TASKS
from cfvqa_core.counterfactuals.record import REGIONS
from cfvqa_core.models.inpainting.catalogue import LABELS
from cfvqa_core.participation.catalogue import language_names
from cfvqa_core.study.groups import ATTENTION_SOURCES
from cfvqa_core.study.questions import MAX_QUESTIONS, Question, Text
from cfvqa_core.study.settings import EXCLUSIONS
from cfvqa_core.views.wording import RULES
from cfvqa_core.web.explorer.model_menu import PRECISIONS
from cfvqa_core.web.organiser.form.fields import Fields, Values
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import plain

DESIGNS = {"": "As proposed", "between": "One group", "within": "Every group, in turn"}
RECRUITMENT = {
    "link": "A link (anonymous)",
    "prolific": "Prolific",
    "cloudresearch": "CloudResearch",
    "sona": "SONA",
}


def task(fields: Fields) -> Values:
    labels = {name: each.label for name, each in TASKS.items()}
    return fields.choice("People predict whether", "task", labels)


def size(fields: Fields) -> Values:
    """Only what the organiser sets in place of the proposal."""
    unset = {} if fields.changing else {"value": None}
    given: Values = {}
    left, right = st.columns(2)
    with left:
        given |= fields.number("Episodes each", "episodes", placeholder="As proposed", **unset)
    with right:
        drawn = "Each person's are drawn from these."
        given |= fields.number(
            "Episodes to build", "pool", placeholder="As proposed", help=drawn, **unset
        )
    first = "Everyone answers these with no explanation, so that each group gets a gain."
    given |= fields.number(
        "Episodes in a before-test", "before", placeholder="As proposed", help=first, **unset
    )
    design = fields.start.design if fields.changing else ""
    return given | fields.choice("Each person meets", "design", DESIGNS, default=design)


def participants(fields: Fields) -> Values:
    start = fields.start
    names = language_names(site.workspace().locales)
    chosen = st.multiselect(
        "Languages",
        list(dict.fromkeys([*start.languages, *names])),
        start.languages,
        format_func=lambda code: names.get(code, code),
        help="The first is the default. Each person's browser picks among them.",
        **fields.kept("languages"),
    )
    languages = chosen or start.languages
    given: Values = {
        "languages": chosen,
        "consent": fields.text(
            "Consent text",
            "consent",
            start.consent,
            languages,
            height=130,
            help="Left as it is, it is shown in each person's language.",
        ),
        "instructions": fields.text(
            "Your own instructions",
            "instructions",
            start.instructions,
            languages,
            placeholder="Optional. They are shown before ours.",
        ),
    }
    left, right = st.columns(2)
    with left:
        given |= fields.toggle("Ask how sure each guess is", "confidence")
        given |= fields.toggle("Check that the task is understood", "understanding_check")
        given |= fields.toggle("Ask for a closing comment", "ask_comment")
    with right:
        given |= fields.toggle("Caption each example", "label_examples")
        given |= fields.toggle("Outline removed parts", "outline")
        given |= fields.toggle("People share a computer", "shared_computer")
    return given


def recruiting(fields: Fields) -> Values:
    given = fields.choice("People come from", "recruitment", RECRUITMENT)
    left, right = st.columns(2)
    with left:
        given |= fields.line(
            "Completion code", "completion_code", help="Empty: one for each person."
        )
        given |= fields.line("Id parameter", "id_parameter", help="Empty: the site's usual one.")
    with right:
        given |= fields.line("Return link", "return_url", help="{code} and {id} are filled in.")
        given |= fields.number("Free an idle place after, in minutes", "abandon_minutes", step=5.0)
    return given


def analysis(fields: Fields, groups: list[str], understanding_check: bool) -> Values:
    start, pairs = fields.start, [None, *permutations(groups, 2)]
    rules = [*EXCLUSIONS, "failed-understanding"] if understanding_check else list(EXCLUSIONS)
    left, right = st.columns(2)
    given: Values = {
        "contrast": left.selectbox(
            "Main contrast",
            pairs,
            pairs.index(start.contrast) if start.contrast in pairs else 0,
            format_func=lambda pair: " against ".join(pair) if pair else "Automatic",
            **fields.kept("contrast"),
        ),
        "exclude": left.multiselect(
            "Leave people out for",
            rules,
            [rule for rule in start.exclude if rule in rules],
            format_func=lambda rule: RULES[rule],
            **fields.kept("exclude"),
        ),
    }
    with right:
        given |= fields.number("Too fast: a median under, in seconds", "fastest_seconds", step=0.5)
        given |= fields.number("Attention checks", "attention_checks")
    return given


def building(fields: Fields, tests_an_edit: bool, has_drills: bool) -> Values:
    rounding = "Fast uses 16-bit arithmetic, which can change an answer now and then."
    given = fields.choice("Precision", "precision", PRECISIONS, help=rounding)
    left, right = st.columns(2)
    with left:
        given |= fields.select("Inpainter", "inpainter", LABELS)
        attention = {name: name.capitalize() for name in ATTENTION_SOURCES}
        ranks = "Ranks objects, and the answer-change task's regions."
        given |= fields.select("Attention", "attention", attention, help=ranks)
    with right:
        given |= fields.number("Seed", "seed")
        if tests_an_edit or has_drills:
            given |= fields.select(
                "Tests remove" if tests_an_edit else "Drills remove", "regions", REGIONS
            )
        if tests_an_edit:
            given |= fields.number("Tests to screen for each episode", "screening")
    return given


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
                f"Remove the question {plain(questions[-1]['id'])}",
                key=f"once-{fields.key(f'remove-{number}')}",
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
