"""Which of a table's headers is which column: by its usual names, or by the user's word."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile
from string import ascii_lowercase

import regex

from cfvqa_core.base.errors import UserError, did_you_mean
from cfvqa_core.datasets import images
from cfvqa_core.datasets.readers.records import Header

Columns = Mapping[str, str | Sequence[str]]
"""Each column's name, and patterns for its other headers, in lower case without spaces or punctuation.

A header that is the name itself goes first, and then each pattern in turn.
"""
Found = dict[str, list[str]]
"""The headers that each column goes by in one table."""
Chosen = Mapping[str, Sequence[str]]
"""The headers that the user named for some of the columns. None for the answers says that it has none."""
REQUIRED = ("image", "question", "answer")
CHOOSABLE = (*REQUIRED, "attention")
EXPORTED = (
    "truth_from",
    "object",
    "object_size",
    "pair",
    "role",
    "mask",
    "labelled_objects",
    "verdicts",
)
"""What `data export` adds. In a table without truth_from, these are the user's own columns."""
_BOOKKEEPING = re.compile(r"(question|q)?(id|index|number)|split")  # never the true answers
_IMAGE = "(image|img|photo|picture|pic|file)s?"
COLUMNS: Columns = {
    "image": (
        rf"{_IMAGE}(file)?(name|path)?|path",
        rf"{_IMAGE}(bytes|data|base64|b64)|base64|decodedimage",
        rf"(coco)?{_IMAGE}id|cocoid",
        rf"{_IMAGE}(url|uri|link|src)|url|bild|foto|imagen",
    ),
    "question": (
        r"(questions?|query)(text)?|q",
        "text|prompt|instruction|problem|sent|frage|pregunta",
    ),
    "answer": (
        r"(true|correct|gt|groundtruth|gold|direct|expected|reference)?answers?(text)?\d*|groundtruth",
        r"labels?|a",
        r"gt|truth|target|solution|ans|votes|correct(choice|option)(idx|index)?|antwort|respuesta",
        "multiplechoiceanswer|most(common|frequent)answer",
    ),
    "attention": r"(human)?(attention|heatmap)s?(map)?(file|path|\d+)?",
    "top answer": "multiplechoiceanswer|most(common|frequent)answer",  # for rows with no votes
}
_CONVERSATION = re.compile("conversations?|messages")
_CHOICE_SERIES = [
    *([word + mark for mark in ascii_lowercase] for word in ("", "option", "opt", "choice")),
    *(
        [f"{word}{first + place}" for place in range(26)]
        for first in (0, 1)
        for word in ("option", "choice")
    ),
]
_CHOICE_LIST = re.compile(r"(answer|multiple)?(choices|options|candidates)")


class UnclearColumns(UserError):
    """A needed column is missing, or several headers could be it."""


def plain(header: str) -> str:
    return regex.sub(r"[^\p{L}\p{M}\p{N}]", "", header.casefold())


def find_columns(header: Header, columns: Columns) -> Found:
    found: Found = {}
    free = [(title, plain(title)) for title in header]
    for name, others in columns.items():
        for pattern in (rf"{name}s?\d*", *([others] if isinstance(others, str) else others)):
            if titles := [title for title, spelt in free if re.fullmatch(pattern, spelt)]:
                found[name] = titles
                free = [(title, spelt) for title, spelt in free if title not in titles]
                break
    return found


def check_present(table: str, header: Header, found: Found, required: Sequence[str]) -> None:
    if missing := [name for name in required if not found.get(name)]:
        titles = ", ".join(repr(title[:30]) for title in header[:12] if title)
        has = f" Its header has {titles}." if titles else ""
        raise UnclearColumns(
            f"{table} has no column for: {', '.join(missing)}.{has} "
            f"It needs a header row that names {', '.join(required)}."
        )


def check_single(table: str, found: Found, repeatable: Collection[str] = ()) -> None:
    """A repeatable column may be numbered, as answer1 and answer2 are."""
    for name, titles in found.items():
        kinds = {re.sub(r"s?\d*$", "", plain(title)) for title in titles}
        if len(titles) > 1 and not (name in repeatable and len(kinds) == 1):
            both = " and ".join(map(repr, titles[:4]))
            raise UnclearColumns(f"{table}: {both} could each be the {name} column. Rename one.")


def guess_columns(header: Header, chosen: Chosen) -> Found:
    """What the user chose, and the usual names for the rest. It may be incomplete or ambiguous."""
    own = {name: _titles(header, wanted) for name, wanted in chosen.items()}
    taken = {title for titles in own.values() for title in titles}
    choices = [title for title in _choice_columns(header) if title not in taken]
    free = tuple(title for title in header if title not in taken and title not in choices)
    found = find_columns(free, {name: COLUMNS[name] for name in COLUMNS if name not in own})
    if sorted(map(plain, found.get("answer", ()))) == ["answer", "answers"]:
        found["answer"].sort(key=plain)
        found["top answer"] = [found["answer"].pop(0)]
    if list(map(plain, (found | own).get("answer", ()))) == ["directanswers"]:
        choices = []  # A-OKVQA's, which people gave without seeing the choices
    found = {
        name: titles for name, titles in (found | own | {"choices": choices}).items() if titles
    }
    if "truth_from" in free:
        found |= {title: [title] for title in EXPORTED if title in free}
    talks = [title for title in header if _CONVERSATION.fullmatch(plain(title))]
    if talks and not {"question", "answer"} <= found.keys():
        found["conversation"] = talks[:1]
    return found


def needed_columns_in(header: Header, chosen: Chosen) -> int:
    """A conversation holds questions and answers, and may hold its images too."""
    found = guess_columns(header, chosen)
    return len(REQUIRED) if "conversation" in found else len(found.keys() & REQUIRED)


def settle_columns(table: str, header: Header, chosen: Chosen) -> Found:
    for wanted in (title for titles in chosen.values() for title in titles):
        if not _titles(header, [wanted]):
            known = did_you_mean(wanted, filter(None, header))
            raise UnclearColumns(f"{table} has no column called {wanted!r}. {known}")
    found = guess_columns(header, chosen)
    if any(title.lower().endswith(images.SUFFIXES) for title in header) and "image" in chosen:
        raise UnclearColumns(f"{table} has no header. Add a first row that names its columns.")
    guessed = {name: found[name] for name in CHOOSABLE if name in found and name not in chosen}
    check_present(table, header, found, _needed(header, found, chosen))
    check_single(table, guessed, repeatable=("image", "answer", "attention"))
    return found


def _needed(header: Header, found: Found, chosen: Chosen) -> Sequence[str]:
    """A table may have no answers, unless they could be in a column of an unusual name."""
    if "conversation" in found:
        return ()
    known = {title for titles in found.values() for title in titles}
    others = [title for title in header if title and title not in known]
    has_none = all(_BOOKKEEPING.fullmatch(plain(title)) for title in others)
    return ("image", "question") if has_none or "answer" in chosen else REQUIRED


def _titles(header: Header, wanted: Sequence[str]) -> list[str]:
    exact = [title for title in header if title in wanted]
    loose = [title for title in header if title and plain(title) in map(plain, wanted)]
    return exact if len(exact) >= len(wanted) else loose


def _choice_columns(header: Header) -> list[str]:
    """The headers A, B, C…, or option 1, option 2…, in order; or else one that lists the choices."""
    titles = {plain(title): title for title in header}
    for series in _CHOICE_SERIES:
        run = list(takewhile(titles.__contains__, series))
        if len(run) > 1:
            return [titles[spelt] for spelt in run]
    return [title for spelt, title in titles.items() if _CHOICE_LIST.fullmatch(spelt)][:1]
