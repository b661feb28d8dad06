"""The picture before and after the viewer's own edits, each with the model's answer.

Each part is drawn as soon as it is known: the outline, the picture, the answers, and their cause.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, partial

import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.markup import data_url, render
from cfvqa_core.counterfactuals.editor import Change, Counterfactual
from cfvqa_core.counterfactuals.edits.edit import Edit
from cfvqa_core.counterfactuals.prober import Prober
from cfvqa_core.counterfactuals.scene import Subject
from cfvqa_core.counterfactuals.search import BUDGET
from cfvqa_core.datasets.images import light_copy, size_of
from cfvqa_core.datasets.text.questions import check_question
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.views.cards import Said
from cfvqa_core.web.explorer.canvas import FINDING, PICTURE_SIDE, Canvas
from cfvqa_core.web.explorer.marks import SMALLEST, Mark, MarkReader, changes_of, marks_text
from cfvqa_core.web.explorer.model_menu import FIRST_USE
from cfvqa_core.web.widgets import explained

ASKING = "Asking the model\u2026"
HINT = "It is edited here, and the model is asked again. You can also brush over any part."
SEARCHING = f"Trying up to {BUDGET} edits, to find the smallest that changes the answer."
FOUND = "The smallest of the edits tried that changes the answer."
NOT_FOUND = "None of the edits tried changes the answer. This one was the likeliest to."


@dataclass(frozen=True)
class Moved:
    """The confidence in the original's answer, before and after an edit, as percentages."""

    answer: str
    was: str
    left: str

    @classmethod
    def of(cls, prober: Prober, made: Counterfactual) -> "Moved | None":
        before = prober.model.answer(prober.image, prober.question)
        was, left = before.confidence, made.confidence_in_original
        if was is None or left is None:
            return None
        return cls(before.answer, f"{was:.0%}", f"{left:.0%}")

    def __str__(self) -> str:
        return f"Confidence in \u201c{self.answer}\u201d: {self.was} \u2192 {self.left}"


def notes_on(made: Counterfactual) -> list[str]:
    """With a line for each edit, where there are several."""
    if made.record.kind != "several":
        return made.record.notes
    parts = [f"{edit.label}: {subject.name or 'a part'}" for edit, subject in made.changes]
    return [" \u00b7 ".join(parts), made.record.warning, made.record.explanation]


class _Slot:
    """A place that shows what it last did until told otherwise, so that the page does not jump."""

    def __init__(self, parent: DeltaGenerator, name: str, at_first: Markup) -> None:
        self._shown = st.session_state.setdefault("comparison-slots", {})
        self._name = name
        self._place = parent.html(self._shown.get(name, at_first))

    def show(self, html: Markup) -> None:
        self._shown[self._name] = html
        self._place.html(html)


class Comparison:
    def __init__(self, canvas: Canvas) -> None:
        """Lays out the two columns. `controls` is above the second, and `found` ends the first."""
        self._canvas, self._size = canvas, size_of(canvas.image)
        marks = canvas.address.get("marks")
        self._is_search = marks.startswith(SMALLEST) and "_" not in marks
        self._hint = self._stage("Click an object in the picture", HINT)
        if _is_new("picture", canvas.name):
            st.session_state.pop("comparison-slots", None)
        before, after = st.columns(2, gap="medium")
        self._marking, self.controls = before.container(), after.container()
        self._first = _Slot(before, "first", _verdict("Before"))
        self._picture = _Slot(after, "picture", self._hint)
        self._second = _Slot(after, "second", _verdict(""))
        self._offer, self.found = before.container(), before.container()
        self._status = after.container()

    def invite(self, edit: str) -> None:
        """Before any model is loaded."""
        with self._marking:
            self._canvas.show({}, edit=edit)
        self._first.show(_verdict("Before", pending="Press Ask, or click the picture."))
        self._picture.show(self._hint)
        self._second.show(_verdict("", notes=[FIRST_USE]))

    def show(self, prober: Prober, edit: str) -> Counterfactual | None:
        """Gives the viewer's edit, if there is one and a question to ask. New marks get `edit`."""
        pending = ASKING if prober.question else "Type a question above."
        if _is_new("question", prober):
            self._first.show(_verdict("Before", pending=pending))
        if _is_new("edit", (prober, marks := self._canvas.address.get("marks"))) and marks:
            self._second.show(_verdict("After", pending=pending))
            if self._is_search:
                self._picture.show(self._stage("Searching\u2026", SEARCHING))
        changes, draft = self._show_marks(prober, edit), None
        with self._status, explained():
            draft = prober.editor.draft(prober.image, changes) if changes else None
        if draft:
            self._picture.show(self._stage("The picture after your edit", image=draft.file))
        else:
            self._picture.show(self._hint)
            self._second.show(_verdict(""))
        return self._show_answers(prober, draft) if prober.question else None

    def _show_marks(self, prober: Prober, edit: str) -> tuple[Change, ...]:
        smallest = partial(_smallest, prober)
        reader = MarkReader(prober.image, prober.editor.segmenter, edit, smallest)
        with self._status:
            subjects = self._canvas.read(reader, "Searching" if self._is_search else FINDING)
        changes = changes_of(subjects, edit)
        with self._marking:
            self._canvas.show(subjects, [subject.region for _, subject in changes], edit=edit)
        if subjects and (other := reader.part_or_whole(last := list(subjects)[-1])):
            self._offer_instead(last, other)
        return changes

    def _offer_instead(self, mark: Mark, other: Mark) -> None:
        address = self._canvas.address
        marks = (
            other if text == mark.text else Mark(text) for text in address.get("marks").split("_")
        )
        self._offer.button(
            "Take only the part that you clicked" if other.is_part else "Take the whole object",
            key="part-or-whole",  # so that it keeps the focus when its words change
            icon=":material/content_cut:" if other.is_part else ":material/select_all:",
            on_click=address.change,
            kwargs={"marks": marks_text(marks)},
        )

    def _show_answers(self, prober: Prober, draft: Counterfactual | None) -> Counterfactual | None:
        said = None
        try:
            with self._status, st.spinner(FIRST_USE, show_time=True):
                said = prober.model.answer(prober.image, prober.question)
            self._first.show(_verdict("Before", said))
            if not draft:
                return None
            if _is_new("answered", (prober, draft.file)):
                self._show_after(prober, prober.ask(draft))
            with self._status, st.spinner("Checking the edit", show_time=True):
                checked = prober.editor.make_all(prober.image, draft.changes)
                made = prober.explained(prober.ask(checked))
        except UserError:  # or the page would go on saying that it is asking
            self._first.show(_verdict("Before", said))
            self._second.show(_verdict(""))
            raise
        self._show_after(prober, made)
        return made

    def _show_after(self, prober: Prober, made: Counterfactual) -> None:
        notes = notes_on(made)
        if self._is_search:
            notes.append(FOUND if made.changed else NOT_FOUND)
        flag = "changed" if made.changed else ""
        moved = Moved.of(prober, made)
        self._second.show(_verdict("After", made, flag=flag, moved=moved, notes=notes))

    def _stage(self, heading: str, hint: str = "", image: bytes = b"") -> Markup:
        """The image, or words in its place. The heading also describes the image."""
        return render(
            "web/explorer/templates/stage.html",
            ratio=round(self._size[0] / self._size[1], 5),
            image=image and data_url(light_copy(image, PICTURE_SIDE)),
            heading=heading,
            hint=hint,
        )


@lru_cache(maxsize=16)
def _smallest(prober: Prober, edit: Edit) -> Subject:
    """The smallest change of objects that flips the answer, or else the likeliest to."""
    check_question(prober.question)
    heatmap = prober.heatmap(prober.model.spec.methods[0])
    ((_, made),) = prober.ranked(heatmap, edit=edit, ranks=["max"])
    return made.subject


def _verdict(
    title: str,
    said: Answer | Counterfactual | None = None,
    *,
    pending: str = "",
    flag: str = "",
    moved: Moved | None = None,
    notes: Iterable[str] = (),
) -> Markup:
    """An answer in large type, or `pending` while there is none."""
    return render(
        "web/explorer/templates/verdict.html",
        title=title,
        said=Said(said.answer, said.confidence, flag, title) if said else None,
        pending=pending,
        moved=moved,
        notes=notes,
    )


def _is_new(name: str, state: object) -> bool:
    """Whether this differs from the last run's. A run that changes nothing should not flicker."""
    key = f"compared-{name}"
    last, st.session_state[key] = st.session_state.get(key), state
    return bool(last != state)
