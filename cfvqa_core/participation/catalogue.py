"""The catalogue of everything that participants are told: one file a language, in locales/."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

LOCALES = Path(__file__).with_name("locales")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Words:
    """One language's strings, by dotted keys such as `notices.full.title`."""

    language: str
    strings: Mapping[str, str]

    def say(self, key: str, **values: object) -> str:
        return _PLACEHOLDER.sub(lambda found: str(values[found[1]]), self.strings[key])

    @property
    def for_page(self) -> dict[str, str]:
        """The strings that a browser fills in itself. They are the same for every group."""
        return {
            key.removeprefix("page."): text
            for key, text in self.strings.items()
            if key.startswith("page.")
        }


@cache
def words_in(language: str) -> Words:
    table = tomllib.loads((LOCALES / f"{language}.toml").read_text(encoding="utf-8"))
    return Words(language, dict(_flatten(table)))


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
