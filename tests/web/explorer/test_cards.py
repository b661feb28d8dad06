import base64
import re
from dataclasses import replace

import pytest
from fakes import fake_study

from cfvqa_core.study.episodes import Edit, Note
from cfvqa_core.web import cards

MARKUP = '<u class="x">a & b</u>'
TRIANGLE = ((0.1, 0.2), (0.6, 0.2), (0.3, 0.9))


def outlined(html):
    """The corners of each polygon drawn over a card's picture."""
    drawings = re.findall(r'data:image/svg\+xml;base64,([^"]+)', html)
    svg = "".join(base64.b64decode(each).decode() for each in drawings)
    return set(re.findall(r'points="([^"]+)"', svg))


@pytest.fixture
def shown(workspace):
    """The HTML of an episode, once its test or its notes are changed."""
    study = fake_study(workspace, pool=2, episodes=2)

    def show(edit=None, notes=lambda image: ()):
        episode = study.episodes.pool[0]
        test = replace(episode.test, box=(0, 0, 1, 1), edit=edit)
        noted = {"CG-NoExp": notes(episode.test.image)}
        return cards.episode_cards(
            study.image, replace(episode, test=test, notes=noted), "CG-NoExp"
        )

    return show


@pytest.mark.parametrize(
    "html",
    [
        cards.card(b"x", MARKUP, MARKUP, 0.5, flag=MARKUP, notes=[MARKUP], text=MARKUP),
        cards.grid([cards.card(b"x", boxes={MARKUP: (0, 0, 1, 1)})]),
        cards.table([{MARKUP: MARKUP, "values": MARKUP}]),
        cards.question_line(MARKUP, MARKUP),
    ],
    ids=["card", "grid", "table", "question"],
)
def test_text_stays_text(html):
    assert "<u" not in html and "&lt;u class=&#34;x&#34;&gt;a &amp; b" in html


def test_a_confidence_of_nothing_is_shown():
    assert "<small>0%</small>" in cards.card(b"x", "", "red", 0.0)


def test_a_box_is_outlined_by_its_corners():
    html = cards.card(b"x", boxes={"": (0.1, 0.2, 0.5, 0.6)})
    assert outlined(html) == {"0.1,0.2 0.5,0.2 0.5,0.6 0.1,0.6"}


def test_an_edit_is_outlined_by_its_mask_and_not_its_box(shown):
    assert outlined(shown(Edit("remove", "dog", 0.12, (TRIANGLE,)))) == {"0.1,0.2 0.6,0.2 0.3,0.9"}


def test_an_episode_names_its_edits(shown):
    assert "Recoloured: bus, 12% of the image" in shown(Edit("recolour", "bus", 0.12, (TRIANGLE,)))


def test_an_episode_shows_the_organisers_own_examples(shown):
    html = shown(notes=lambda image: (Note(None, "Counts are hard"), Note(image, "")))
    assert "Counts are hard" in html and 'alt="Example 2"' in html and "cf-waiting" not in html
