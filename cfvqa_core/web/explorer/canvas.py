"""A picture to mark with the mouse, a finger or the keyboard. The marks live in the address."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import streamlit as st

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.markup import data_url
from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.masks import outline
from cfvqa_core.counterfactuals.scene import Subject, sure_label
from cfvqa_core.datasets.images import light_copy, size_of
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.explorer.marks import (
    Mark,
    MarkReader,
    marks_text,
    object_marks,
    parse_marks,
    scene_of,
)
from cfvqa_core.web.widgets import component, explained, plain

FINDING = "Finding the objects. Their two models (0.3 GB) are downloaded on first use."
PICTURE_SIDE = 1280  # pixels, of the copy that the browser gets


@dataclass(frozen=True)
class Canvas:
    address: Address
    name: str
    """Tells this picture from the last, whose marks may still be on their way from the browser."""
    image: bytes

    def read(self, reader: MarkReader, waiting: str = FINDING) -> dict[Mark, Subject]:
        """What each mark stands for. A mark that fails is taken back, and its error is shown."""
        given, marks = self.address.get("marks"), []
        with explained():
            marks = parse_marks(given)
        subjects, kept, errors = {}, [], []
        with st.spinner(waiting, show_time=True):
            for mark in marks:
                try:
                    if subject := reader.subject(mark, marks):
                        subjects[mark] = subject
                    kept.append(mark)
                except UserError as error:
                    errors.append(str(error))
        for message in dict.fromkeys(errors):
            st.error(plain(message), icon=":material/error:")
        # While this run waited, a newer one may have begun with other marks.
        if marks_text(kept) != given == self.address.get("marks"):
            self.address.note(marks=marks_text(kept))
        return subjects

    def show(
        self,
        subjects: Mapping[Mark, Subject],
        edited: Sequence[Region] = (),
        shortcuts: Mapping[str, str] | None = None,
        edit: str = "",
    ) -> None:
        """Tint the subjects, and outline `edited`, which takes in their margins and shadows.

        `shortcuts` gives, for a key on the keyboard, the `key` of a button that it presses.
        New marks are for the `edit`.
        """
        data = {
            "picture": self.name,
            "image": data_url(light_copy(self.image, PICTURE_SIDE)),
            "size": size_of(self.image),
            "marks": self.address.get("marks"),
            "taken": st.session_state.get(f"{self._key}-taken"),
            "outlines": {mark.text: outline(each.surface) for mark, each in subjects.items()},
            "edge": [polygon for region in edited for polygon in outline(region)],
            "edit": edit,
            "shortcuts": shortcuts or {},
        }
        mount = component("canvas", "explorer", ("drawing.js", "canvas.js"), "canvas.css")
        mount(key=self._key, data=data, on_sent_change=self._take)
        # After a restart, the browser's marks arrive before there is a callback to take them.
        if self._take():
            st.rerun()

    def offer_objects(self, segmenter: CachedSegmenter) -> None:
        """List the detected objects as buttons, and outline them under the pointer."""
        with st.spinner(FINDING, show_time=True):
            objects = _detected(segmenter, self.image)
            segmenter.prepare(self.image)
        mount = component("objects", "explorer", ("objects.js",), "canvas.css")
        mount(key=f"{self._key}-objects", data={"picture": self.name, "objects": objects})

    @property
    def _key(self) -> str:
        return f"{self.address.page}-canvas"

    def _take(self) -> bool:
        """Put the browser's latest marks in the address, unless that was done before."""
        sent = (st.session_state.get(self._key) or {}).get("sent")
        if not sent or sent["id"] == st.session_state.get(f"{self._key}-taken"):
            return False
        st.session_state[f"{self._key}-taken"] = sent["id"]
        if sent["picture"] == self.name:
            self.address.change(marks=str(sent["marks"]))
        return True


@lru_cache(maxsize=16)
def _detected(segmenter: CachedSegmenter, image: bytes) -> list[dict[str, Any]]:
    """Each detected object's name, its outline, and the mark that chooses it."""
    named = scene_of(segmenter, image).named
    return [
        {"name": sure_label(each) or "unnamed", "outline": outline(each.region), "mark": mark.text}
        for each, mark in object_marks(named)
    ]
