"""Inputs for single settings. Each keeps what was typed, valid or not, until the form starts anew."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from cfvqa_core.study.questions import Text, in_language
from cfvqa_core.study.settings import Settings

Values = dict[str, Any]
"""Settings by key, not yet checked."""
_BOUNDS = (("ge", "min_value"), ("gt", "min_value"), ("le", "max_value"))


@dataclass(frozen=True)
class Fields:
    start: Settings
    edition: int
    """Counts the form's fresh starts, each of which has inputs of its own."""
    changing: bool
    """Whether `start` is a built study's, whose sizes then stay, or only a new study's defaults."""

    def key(self, name: str) -> str:
        return f"form-{self.edition}-{name}"

    def kept(self, name: str) -> dict[str, Any]:
        """A widget's arguments that make it remember its value while it is out of sight."""
        return {"key": self.key(name), "persist_state": "session"}

    def line(self, label: str, name: str, **options: Any) -> Values:
        typed = st.text_input(label, getattr(self.start, name), **self.kept(name), **options)
        return {name: typed.strip()}

    def toggle(self, label: str, name: str, **options: Any) -> Values:
        return {name: st.toggle(label, getattr(self.start, name), **self.kept(name), **options)}

    def number(self, label: str, name: str, **options: Any) -> Values:
        """With the setting's own type and bounds. Left empty, it gives nothing."""
        field = Settings.model_fields[name]
        kind = float if field.annotation is float else int
        for rule in field.metadata:
            for bound, option in _BOUNDS:
                if hasattr(rule, bound):
                    options[option] = kind(getattr(rule, bound))
        options.setdefault("value", kind(getattr(self.start, name)))
        value = st.number_input(label, **self.kept(name), **options)
        return {} if value is None else {name: value}

    def choice(self, label: str, name: str, labels: Mapping[str, str], **options: Any) -> Values:
        options.setdefault("default", getattr(self.start, name, None))
        chosen = st.segmented_control(
            label,
            list(labels),
            format_func=labels.__getitem__,
            required=True,
            wrap=True,
            **self.kept(name),
            **options,
        )
        return {name: chosen} if chosen else {}

    def select(self, label: str, name: str, labels: Mapping[str, str], **options: Any) -> Values:
        names = list(dict.fromkeys([getattr(self.start, name), *labels]))
        chosen = st.selectbox(
            label,
            names,
            format_func=lambda each: labels.get(each, each),
            **self.kept(name),
            **options,
        )
        return {name: str(chosen).strip()}

    def text(
        self, label: str, name: str, start: Text, languages: Sequence[str], **options: Any
    ) -> Text:
        """A box for each language. One that is left empty gets the first language's text."""
        typed, first = {}, languages[0]
        for language in languages:
            own = start.get(language, "") if isinstance(start, dict) else ""
            value = in_language(start, first, first) if language == first else own
            title = f"{label} ({language})" if len(languages) > 1 else label
            typed[language] = st.text_area(
                title, value, **self.kept(f"{name}-{language}"), **options
            )
        translated = {language: text for language, text in typed.items() if text.strip()}
        return translated if set(translated) - {first} else typed[first]
