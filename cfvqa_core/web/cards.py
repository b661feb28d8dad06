"""Images with their answers, as HTML in which all text is escaped."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import streamlit as st
from markupsafe import Markup

from cfvqa_core.base.box import Polygon
from cfvqa_core.base.markup import data_url, render
from cfvqa_core.study.episodes import Edit, Episode, Note, Panel
from cfvqa_core.study.frozen import Study
from cfvqa_core.views.pictures import corners, outline_image, panel_outline

Shares = tuple[float, float, float, float]
Outlines = Mapping[str, Sequence[Polygon]]
"""Each region's polygons, under a name to show on it, or under "" for none."""

Read = Callable[[str], bytes]
"""Gives an image's file by its name."""

_DONE = {"remove": "Removed", "recolour": "Recoloured"}


def card(
    image: bytes | None,
    title: str = "",
    answer: str | None = None,
    confidence: float | None = None,
    *,
    boxes: Mapping[str, Shares] | None = None,
    outlines: Outlines | None = None,
    flag: str = "",
    notes: Iterable[str] = (),
    text: str = "",
) -> Markup:
    """With neither an image nor a text, a placeholder for an image that is on its way."""
    drawn = {name: [corners(box)] for name, box in (boxes or {}).items()} | dict(outlines or {})
    return render(
        "web/templates/card.html",
        image=image and data_url(image),
        waiting=not text,
        outline=outline_image([polygon for each in drawn.values() for polygon in each]),
        labels={name: _top_left(each) for name, each in drawn.items() if name and each},
        title=title,
        answer=answer,
        confidence="" if confidence is None else f"{confidence:.0%}",
        flag=flag,
        notes=notes,
        text=text,
    )


def grid(cards: Iterable[str], columns: int = 4) -> Markup:
    return render("web/templates/card_grid.html", cards=list(cards), columns=columns)


def table(rows: list[dict[str, str]]) -> Markup:
    return render("web/templates/card_table.html", rows=rows)


def question_line(question: str, note: str = "") -> Markup:
    return render("web/templates/card_question.html", question=question, note=note)


def panel_outlines(panel: Panel) -> Outlines:
    """The edge of what was edited, for `card`."""
    return {"": panel_outline(panel)}


def edit_caption(kind: str, subject: str, area: float) -> str:
    """Such as "Removed: dog, 12% of the image"."""
    share = f"{area:.0%}" if area >= 0.01 else "under 1%"
    named = f"{subject}, " if subject else ""
    return f"{_DONE.get(kind, kind)}: {named}{share} of the image"


def panel_card(
    read: Read, panel: Panel, title: str, flag: str = "", notes: Iterable[str] = ()
) -> Markup:
    return card(
        read(panel.image),
        title,
        panel.answer,
        panel.confidence,
        outlines=panel_outlines(panel),
        flag=flag,
        notes=[*_edit_notes(panel.edit), *notes],
    )


def show_episode(study: Study, episode: Episode, group: str) -> None:
    st.html(episode_cards(study.image, episode, group))


def episode_cards(read: Read, episode: Episode, group: str) -> Markup:
    """As a group sees it, with its edits named and the test's outcome revealed."""
    original, examples = episode.original, []
    for number, panel in enumerate(episode.examples.get(group, ()), 1):
        flag = "changed" if episode.changes(panel) else ""
        asked = panel.question if panel.question != original.question else ""
        examples.append(panel_card(read, panel, f"Example {number}", flag, [asked]))
    for number, note in enumerate(episode.notes.get(group, ()), len(examples) + 1):
        examples.append(_note_card(read, note, f"Example {number}"))
    cards = [panel_card(read, original, "Original"), *examples, _test_card(read, episode)]
    return question_line(original.question) + grid(cards)


def _test_card(read: Read, episode: Episode) -> Markup:
    if episode.truth is None:
        title = f"Test ({episode.tested_box} {'region' if episode.test.edit else 'box'})"
        return panel_card(read, episode.test, title, "changed" if episode.outcome else "")
    flag = "" if episode.outcome else "wrong"
    return panel_card(read, episode.test, "Test", flag, [f"True answer: {episode.truth}"])


def _note_card(read: Read, note: Note, title: str) -> Markup:
    image = read(note.image) if note.image else None
    return card(image, title, text=note.text)


def _edit_notes(edit: Edit | None) -> list[str]:
    if not edit:
        return []
    warning = "A detector still finds it there." if edit.still_detected else ""
    return [edit_caption(edit.kind, edit.subject, edit.area), warning]


def _top_left(polygons: Sequence[Polygon]) -> tuple[float, float]:
    """The corner that is nearest the image's top left."""
    return min((corner for polygon in polygons for corner in polygon), key=sum)
