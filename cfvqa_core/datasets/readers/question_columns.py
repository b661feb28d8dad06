"""The columns of a table of questions: their usual names, and the user's own choice of them."""

from collections.abc import Mapping, Sequence

from cfvqa_core.base.spelling import did_you_mean
from cfvqa_core.datasets import images
from cfvqa_core.datasets.readers.choices import choice_columns
from cfvqa_core.datasets.readers.columns import (
    Columns,
    Found,
    UnclearColumns,
    check_present,
    check_single,
    find_columns,
    plain,
)
from cfvqa_core.datasets.readers.records import Header

Chosen = Mapping[str, Sequence[str]]
"""The headers that the user named for some of the columns."""
REQUIRED = ("image", "question", "answer")
CHOOSABLE = (*REQUIRED, "attention")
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


def guess_columns(header: Header, chosen: Chosen) -> Found:
    """What the user chose, and the usual names for the rest. It may be incomplete or ambiguous."""
    own = {name: _titles(header, wanted) for name, wanted in chosen.items()}
    taken = {title for titles in own.values() for title in titles}
    choices = [title for title in choice_columns(header) if title not in taken]
    free = tuple(title for title in header if title not in taken and title not in choices)
    found = find_columns(free, {name: COLUMNS[name] for name in COLUMNS if name not in own})
    if sorted(map(plain, found.get("answer", ()))) == ["answer", "answers"]:
        found["answer"].sort(key=plain)
        found["top answer"] = [found["answer"].pop(0)]
    return {name: titles for name, titles in (found | own | {"choices": choices}).items() if titles}


def needed_columns_in(header: Header, chosen: Chosen) -> int:
    return len(guess_columns(header, chosen).keys() & REQUIRED)


def settle_columns(table: str, header: Header, chosen: Chosen) -> Found:
    for wanted in (title for titles in chosen.values() for title in titles):
        if not _titles(header, [wanted]):
            known = did_you_mean(wanted, filter(None, header))
            raise UnclearColumns(f"{table} has no column called {wanted!r}. {known}")
    found = guess_columns(header, chosen)
    if any(title.lower().endswith(images.SUFFIXES) for title in header) and "image" in chosen:
        raise UnclearColumns(f"{table} has no header. Add a first row that names its columns.")
    guessed = {name: found[name] for name in CHOOSABLE if name in found and name not in chosen}
    check_present(table, header, found, REQUIRED)
    check_single(table, guessed, repeatable=("image", "answer", "attention"))
    return found


def _titles(header: Header, wanted: Sequence[str]) -> list[str]:
    exact = [title for title in header if title in wanted]
    loose = [title for title in header if title and plain(title) in map(plain, wanted)]
    return exact if len(exact) >= len(wanted) else loose
