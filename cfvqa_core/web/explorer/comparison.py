"""The picture before and after the viewer's own edit, each with the model's answer.

Each part is drawn as soon as it is known: the outline, the picture, and then the answers.
"""

import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from cfvqa_core.base.errors import UserError
from cfvqa_core.counterfactuals.objects.flipping import BUDGET
from cfvqa_core.counterfactuals.record import Counterfactual, Subject
from cfvqa_core.datasets.images import size_of
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.web.explorer.canvas import FINDING, Canvas
from cfvqa_core.web.explorer.marks import SMALLEST, MarkReader, joined
from cfvqa_core.web.explorer.probe import Probe
from cfvqa_core.web.explorer.probing import FIRST_USE
from cfvqa_core.web.explorer.verdicts import Moved, stage, verdict, what_was_done
from cfvqa_core.web.widgets import explained

ASKING = "Asking the model\u2026"
HINT = "It is edited here, and the model is asked again. You can also brush over any part."
SEARCHING = f"Trying up to {BUDGET} edits, to find the smallest that changes the answer."
FOUND = "The smallest of the edits tried that changes the answer."
NOT_FOUND = "None of the edits tried changes the answer. This is what seems to matter most."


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
        self._is_search = canvas.address.get("marks") == SMALLEST
        self._hint = stage(self._size, "Click an object in the picture", HINT)
        if _is_new("picture", canvas.name):
            st.session_state.pop("comparison-slots", None)
        before, after = st.columns(2, gap="medium")
        self._marking, self.controls = before.container(), after.container()
        self._first = _Slot(before, "first", verdict("Before"))
        self._picture = _Slot(after, "picture", self._hint)
        self._second = _Slot(after, "second", verdict(""))
        self.found, self._status = before.container(), after.container()

    def invite(self) -> None:
        """Before any model is loaded."""
        with self._marking:
            self._canvas.show({})
        self._first.show(verdict("Before", pending="Press Ask, or click the picture."))
        self._picture.show(self._hint)
        self._second.show(verdict("", notes=[FIRST_USE]))

    def show(self, probe: Probe) -> Counterfactual | None:
        """Gives the viewer's edit, if there is one and a question to ask about it."""
        pending = ASKING if probe.question else "Type a question above."
        if _is_new("question", (probe.editor, probe.image, probe.question)):
            self._first.show(verdict("Before", pending=pending))
        if _is_new("edit", (probe, marks := self._canvas.address.get("marks"))) and marks:
            self._second.show(verdict("After", pending=pending))
            if self._is_search:
                self._picture.show(stage(self._size, "Searching\u2026", SEARCHING))
        subject, edited = self._show_marks(probe), None
        with self._status, explained():
            edited = subject and probe.editor.edited(probe.image, subject, probe.edit)[0]
        if edited:
            self._picture.show(stage(self._size, "The picture after your edit", image=edited))
        else:
            self._picture.show(self._hint)
            self._second.show(verdict(""))
        return self._show_answers(probe, subject if edited else None) if probe.question else None

    def _show_marks(self, probe: Probe) -> Subject | None:
        reader = MarkReader(probe.image, probe.editor.segmenter, probe.edit, probe.smallest)
        with self._status:
            subjects = self._canvas.read(reader, "Searching" if self._is_search else FINDING)
        subject = joined(list(subjects.values())) if subjects else None
        with self._marking:
            self._canvas.show(subjects, edited=subject.region if subject else None)
        return subject

    def _show_answers(self, probe: Probe, subject: Subject | None) -> Counterfactual | None:
        said = None
        try:
            with self._status, st.spinner(FIRST_USE, show_time=True):
                said = probe.answer()
            self._first.show(verdict("Before", said))
            if not subject:
                return None
            made = probe.make(subject, self._is_search)
        except UserError:  # or the page would go on saying that it is asking
            self._first.show(verdict("Before", said))
            self._second.show(verdict(""))
            raise
        self._second.show(self._verdict_after(made, said))
        return made

    def _verdict_after(self, made: Counterfactual, before: Answer) -> Markup:
        notes = [what_was_done(made)]
        if self._is_search:
            notes.append(FOUND if made.changed else NOT_FOUND)
        flag = "changed" if made.changed else ""
        return verdict("After", made, flag=flag, moved=Moved.of(before, made), notes=notes)


def _is_new(name: str, state: object) -> bool:
    """Whether this differs from the last run's. A run that changes nothing should not flicker."""
    key = f"compared-{name}"
    last, st.session_state[key] = st.session_state.get(key), state
    return bool(last != state)
