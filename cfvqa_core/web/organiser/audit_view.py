"""Show a study's audit and reference lines before launch."""

import streamlit as st

from cfvqa_core.authoring.audit import Audit
from cfvqa_core.authoring.references import reference_lines
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.study.frozen import Study
from cfvqa_core.views.wording import percent
from cfvqa_core.web.cards import table
from cfvqa_core.web.widgets import plain

SKIPS = {"unclear": "a person could dispute the outcome", "dropped": "dropped in review"}


def show_audit(study: Study, found: Audit) -> None:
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
