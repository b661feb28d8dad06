"""The card: a picture with its question and replies, drawn alike on pages, in files and in notebooks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup

from cfvqa_core.base.markup import data_url, macro, render
from cfvqa_core.base.region import Polygon
from cfvqa_core.datasets.images import light_copy
from cfvqa_core.study.episodes import Episode, Note, Panel

Read = Callable[[str], bytes]
"""Gives an image's file by its name."""
_TEMPLATE = "views/templates/cards.html"


@dataclass(frozen=True)
class Said:
    """A model's whole reply."""

    text: str
    confidence: float | None = None
    flag: str = ""
    """Such as "right", "wrong" or "changed"."""
    who: str = ""
    read: str = ""
    """The answer that the judge read from it."""


@dataclass(frozen=True)
class Card:
    image: bytes | None = None
    title: str = ""
    question: str = ""
    replies: Sequence[Said] = ()
    truth: str | None = None
    notes: Sequence[str] = ()
    outline: Sequence[Polygon] = ()
    """The edge of what was edited, in shares of the picture."""
    text: str = ""
    """Words beside the picture or in its place. With neither, the picture is on its way."""
    link: str = ""
    """The address that the picture opens."""

    @property
    def html(self) -> Markup:
        picture = self.image and data_url(light_copy(self.image))
        return macro(_TEMPLATE, "card")(self, picture, _outline_image(self.outline))


def grid(cards: Iterable[Card], columns: int = 4) -> Markup:
    return macro(_TEMPLATE, "grid")(cards, columns)


def question_line(question: str, note: str = "") -> Markup:
    return macro(_TEMPLATE, "question_line")(question, note)


def table(rows: Sequence[Mapping[str, str]]) -> Markup:
    return macro(_TEMPLATE, "table")(rows)


def _outline_image(polygons: Sequence[Polygon]) -> str:
    """The address of an SVG image, since Streamlit strips SVG that is written into a page."""
    if not polygons:
        return ""
    drawing = render("views/templates/outline.svg", polygons=polygons)
    return data_url(drawing.encode(), "image/svg+xml")


def panel_card(
    read: Read, panel: Panel, title: str = "", flag: str = "", truth: str | None = None
) -> Card:
    said = Said(panel.answer, panel.confidence, flag)
    notes = panel.object_edit.notes if panel.object_edit else ()
    return Card(read(panel.image), title, panel.question, [said], truth, notes, panel.outline)


def card_of_test(read: Read, episode: Episode, title: str) -> Card:
    """An episode's test on its own, with its outcome revealed."""
    if episode.truth is not None:
        flag = "" if episode.outcome else "wrong"
        return panel_card(read, episode.test, title, flag, episode.truth)
    card = panel_card(read, episode.test, title, "changed" if episode.outcome else "")
    before = Said(episode.original.answer, who="Before")
    return replace(card, replies=[before, replace(card.replies[0], who="After")])


def episode_cards(read: Read, episode: Episode, group: str) -> list[Card]:
    """As a group sees it, with the test's outcome revealed. The original's question is left out."""
    cards = [panel_card(read, episode.original, "Original")]
    for panel in episode.examples.get(group, ()):
        flag = "changed" if episode.changes(panel) else ""
        cards.append(panel_card(read, panel, f"Example {len(cards)}", flag))
    for note in episode.notes.get(group, ()):
        cards.append(_note_card(read, note, f"Example {len(cards)}"))
    if episode.truth is None:
        title = f"Test ({episode.tested_box} {'region' if episode.test.object_edit else 'box'})"
        cards.append(panel_card(read, episode.test, title, "changed" if episode.outcome else ""))
    else:
        cards.append(card_of_test(read, episode, "Test"))
    asked = episode.original.question
    return [replace(card, question="") if card.question == asked else card for card in cards]


def episode_html(read: Read, episode: Episode, group: str) -> Markup:
    return question_line(episode.original.question) + grid(episode_cards(read, episode, group))


def _note_card(read: Read, note: Note, title: str) -> Card:
    return Card(read(note.image) if note.image else None, title, text=note.text)
