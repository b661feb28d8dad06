"""Keep a page's state in its address, and in the session while the viewer is on another page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from cfvqa_core.web.widgets import Unavailable

Value = str | float | bool | list[str] | None


@dataclass
class Address:
    """Texts by name. A name with no text is left out."""

    page: str
    values: dict[str, list[str]] = field(default_factory=dict)
    is_ahead: bool = False
    """Changed since the browser was last told, so that what the browser sends is out of date."""

    @classmethod
    def of(cls, page: str, names: Sequence[str]) -> "Address":
        """A link, a reload or the Back button decides; a bare address resumes where one left."""
        address: Address = st.session_state.setdefault(f"address-{page}", cls(page))
        given = {name: st.query_params.get_all(name) for name in names if name in st.query_params}
        if given and not address.is_ahead:
            address.values = given
        address.note()
        return address

    def get(self, name: str, default: str = "") -> str:
        return self.values.get(name, [""])[-1] or default

    def choice(self, name: str, options: Sequence[str]) -> str:
        """The first option if the address names none. One that is not on offer is refused."""
        if (given := self.get(name, options[0])) not in options:
            raise self._not_on_offer(name, given, f"Use {options[0]}", "")
        return given

    def choices(self, name: str, options: Sequence[str]) -> list[str]:
        given = list(dict.fromkeys(self.values.get(name, ())))
        if missing := [each for each in given if each not in options]:
            rest = [each for each in given if each in options]
            raise self._not_on_offer(name, missing[0], "Go on without it", rest)
        return given

    def _not_on_offer(self, name: str, given: str, way_out: str, instead: Value) -> Unavailable:
        message = f"This address asks for the {name} {given!r:.60}, which is not on offer here."
        return self.refusal(message, way_out, **{name: instead})

    def refusal(self, message: str, way_out: str, /, **instead: Value) -> Unavailable:
        return Unavailable(message, way_out, partial(self.change, **instead))

    def change(self, **values: Value) -> None:
        """For the next run: call it in a callback, or before `st.rerun`."""
        changed = self.values | {name: _texts(value) for name, value in values.items()}
        self.values = {name: texts for name, texts in changed.items() if texts}
        self.is_ahead = True

    def note(self, **values: Value) -> None:
        """For this run: the browser is told at once."""
        self.change(**values)
        if self.values != {name: st.query_params.get_all(name) for name in st.query_params}:
            st.query_params.from_dict(self.values)
        self.is_ahead = False

    def bound(self, name: str, shown: Value, /, **resets: Value) -> dict[str, Any]:
        """Arguments for a widget that shows a value, and changes it along with `resets`."""
        key = f"{self.page}-{name}"
        if key not in st.session_state or st.session_state[key] != shown:
            st.session_state[key] = shown

        def keep() -> None:
            self.change(**resets, **{name: st.session_state[key]})

        return {"key": key, "on_change": keep}


def _texts(value: Value) -> list[str]:
    if isinstance(value, list):
        return value
    return [str(value)] if value else []
