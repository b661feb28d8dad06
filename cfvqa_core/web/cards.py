"""Images with their answers, as HTML in which all text is escaped."""

from collections.abc import Iterable, Mapping
from html import escape

import streamlit as st

from cfvqa_core.base.markup import data_url
from cfvqa_core.study.episodes import Episode, Panel
from cfvqa_core.study.frozen import Study

Shares = tuple[float, float, float, float]


def card(
    image: bytes | None,
    title: str = "",
    answer: str | None = None,
    confidence: float | None = None,
    *,
    boxes: Mapping[str, Shares] | None = None,
    flag: str = "",
    notes: Iterable[str] = (),
) -> str:
    """Without an image, a placeholder for one that is on its way."""
    outlines = "".join(
        f'<i style="left:{left:.2%};top:{top:.2%};width:{right - left:.2%};height:{bottom - top:.2%}">'
        + (f"<b>{escape(name)}</b>" if name else "")
        + "</i>"
        for name, (left, top, right, bottom) in (boxes or {}).items()
    )
    parts = [f'<div class="cf-title">{escape(title)}</div>' if title else ""]
    if image:
        picture = f'<img src="{data_url(image)}" alt="{escape(title or "A picture")}">'
        parts.append(f'<div class="cf-frame"><span>{picture}{outlines}</span></div>')
    else:
        parts.append('<div class="cf-frame cf-waiting"></div>')
    if answer is not None:
        marked = f'<span class="cf-flag">{escape(flag)}</span>' if flag else ""
        share = "" if confidence is None else f"<small>{confidence:.0%}</small>"
        parts.append(f'<div class="cf-answer"><b>{escape(answer)}</b>{marked}{share}</div>')
    if confidence is not None:
        parts.append(f'<div class="cf-bar"><div style="width:{confidence:.0%}"></div></div>')
    parts += [f'<div class="cf-note">{escape(note)}</div>' for note in notes if note]
    return f'<div class="cf-card">{"".join(parts)}</div>'


def grid(cards: Iterable[str], columns: int = 4) -> str:
    return f'<div class="cf-grid" style="--columns:{columns}">{"".join(cards)}</div>'


def panel_card(
    study: Study, panel: Panel, title: str, flag: str = "", notes: Iterable[str] = ()
) -> str:
    image = study.image_path(panel.image).read_bytes()
    boxes = {"": panel.box} if panel.box else None
    return card(image, title, panel.answer, panel.confidence, boxes=boxes, flag=flag, notes=notes)


def show_episode(study: Study, episode: Episode, group: str) -> None:
    """As a group sees it, with the test's outcome revealed."""
    original, cards = episode.original, []
    for number, panel in enumerate(episode.examples[group], 1):
        changed = "changed" * episode.changes(panel)
        asked = panel.question if panel.question != original.question else ""
        cards.append(panel_card(study, panel, f"Example {number}", changed, [asked]))
    if episode.truth is None:
        test = panel_card(
            study, episode.test, f"Test ({episode.tested_box} box)", "changed" * episode.outcome
        )
    else:
        test = panel_card(
            study,
            episode.test,
            "Test",
            "" if episode.outcome else "wrong",
            [f"True answer: {episode.truth}"],
        )
    st.html(
        f'<p class="cf-question">{escape(original.question)}</p>'
        + grid([panel_card(study, original, "Original"), *cards, test])
    )


def table(rows: list[dict[str, str]]) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in rows[0])
    body = "".join(
        "<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row.values()) + "</tr>"
        for row in rows
    )
    return f'<div class="cf-table" tabindex="0"><table><tr>{head}</tr>{body}</table></div>'
