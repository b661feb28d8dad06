"""The catalogue of everything that participants are told: one file a language.

The package's files are in locales/. A workspace's own folder may add languages, or reword ours.
"""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from babel import negotiate_locale

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.formats import flatten
from cfvqa_core.datasets.readers.text_files import read_text

LOCALES = Path(__file__).with_name("locales")
ENGLISH = LOCALES / "en.toml"
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Words:
    """One language's strings, by dotted keys such as `notices.full.title`."""

    language: str
    strings: Mapping[str, str]

    def has(self, key: str) -> bool:
        return key in self.strings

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


def words_in(language: str, own: Path) -> Words:
    """English stands in for a string that a file lacks, so an upgrade stops no running study."""
    files = _files(language, own)
    return _words(language, tuple((path, path.stat().st_mtime_ns) for path in files))


def language_names(own: Path) -> dict[str, str]:
    """Every language that can be used, by code, with its name in itself."""
    codes = sorted({path.stem for folder in (LOCALES, own) for path in folder.glob("*.toml")})
    names = {}
    for code in codes:
        try:
            names[code] = words_in(code, own).say("page.language.name")
        except UserError:  # which `check_languages` reports, once a study uses this one
            names[code] = code
    return names


def check_languages(languages: Iterable[str], own: Path) -> None:
    """Refuse a language that has no file, or whose files leave something untranslated."""
    for language in languages:
        files = _files(language, own)
        translated = {key for path in files for key in _read(path)}
        if missing := [key for key in english_strings() if key not in translated]:
            raise UserError(
                f"{files[-1]} lacks {len(missing)} of the strings, such as "
                f"{', '.join(missing[:3])}. Copy them from {ENGLISH}, and translate them."
            )


def choose_language(preferred: Sequence[str], languages: Sequence[str]) -> str:
    """The first of `preferred` that the study has in some form, else the study's first."""
    offered = {language.split("-")[0]: language for language in reversed(languages)}
    offered |= {language.lower(): language for language in languages}
    found = negotiate_locale(preferred, offered, sep="-", aliases={})
    return offered[found.lower()] if found else languages[0]


def _files(language: str, own: Path) -> list[Path]:
    """The most specific last: pt-BR.toml need hold only what differs from pt.toml."""
    names = dict.fromkeys((language.split("-")[0], language))
    paths = [folder / f"{name}.toml" for name in names for folder in (LOCALES, own)]
    if found := [path for path in paths if path.is_file()]:
        return found
    raise UserError(
        f"languages: there is no {language!r}. Choose from {', '.join(language_names(own))}, or "
        f"copy {ENGLISH} to {paths[-1]} and translate it."
    )


@lru_cache(maxsize=64)
def _words(language: str, files: tuple[tuple[Path, int], ...]) -> Words:
    strings = dict(english_strings())
    for path, _modified in files:
        strings |= _read(path)
    return Words(language, strings)


@cache
def english_strings() -> dict[str, str]:
    return dict(flatten(tomllib.loads(ENGLISH.read_text(encoding="utf-8"))))


def _read(path: Path) -> dict[str, str]:
    """A file's strings, without any that this release has no use for."""
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f'{path}: {error}. Write each line as key = "text".') from None
    strings = {key: text for key, text in flatten(table) if key in english_strings()}
    for key, text in strings.items():
        english = english_strings()[key]
        if not isinstance(text, str) or _placeholders(text) != _placeholders(english):
            raise UserError(
                f"{path}: {key} must be a text in quotes, with the same words in braces as the "
                f'English "{english}".'
            )
    return strings


def _placeholders(text: str) -> set[str]:
    return set(_PLACEHOLDER.findall(text))
