import base64
import re
from dataclasses import replace

import pytest
from fakes import box_edit, fake_study
from PIL import Image

from cfvqa_core.counterfactuals.record import EditRecord
from cfvqa_core.datasets.images import encode, size_of
from cfvqa_core.study.episodes import Note
from cfvqa_core.views import cards
from cfvqa_core.views.cards import Card, Said

MARKUP = '<u class="x">a & b</u>'
PICTURE = encode(Image.new("RGB", (64, 48)))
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
        test = replace(episode.test, edit=edit)
        noted = {"CG-NoExp": notes(episode.test.image)}
        return cards.episode_html(study.image, replace(episode, test=test, notes=noted), "CG-NoExp")

    return show


@pytest.mark.parametrize(
    "html",
    [
        Card(PICTURE, MARKUP, MARKUP, truth=MARKUP, notes=[MARKUP], text=MARKUP, link=MARKUP).html,
        cards.grid([Card(replies=[Said(MARKUP * 3, 0.5, MARKUP, MARKUP, MARKUP)])]),
        cards.table([{MARKUP: MARKUP, "values": MARKUP}]),
        cards.question_line(MARKUP, MARKUP),
    ],
    ids=["card", "grid", "table", "question"],
)
def test_text_stays_text(html):
    assert "<u" not in html and "&lt;u class=&#34;x&#34;&gt;a &amp; b" in html


def test_a_confidence_of_nothing_is_shown():
    assert "<small>0% sure</small>" in Card(replies=[Said("red", 0.0)]).html


def test_a_long_reply_is_shown_whole_with_what_was_read_from_it():
    reply = "Let me look at this picture closely. " * 50 + "It is red."
    html = Card(replies=[Said(reply, read="red")]).html
    assert f'tabindex="0">{reply}</b>' in html and "Read as <b>red</b>" in html


@pytest.mark.parametrize(
    ("size", "embedded"),
    [((2048, 1536), (640, 480)), ((40, 2048), (12, 640)), ((64, 48), (64, 48))],
)
def test_a_card_embeds_a_light_copy_of_its_picture(size, embedded):
    html = Card(encode(Image.new("RGB", size))).html
    (picture,) = re.findall(r'data:image/jpeg;base64,([^"]+)', html)
    assert size_of(base64.b64decode(picture)) == embedded


def test_a_box_is_outlined_by_its_corners(shown):
    assert outlined(shown(box_edit((0.1, 0.2, 0.5, 0.6)))) == {"0.1,0.2 0.5,0.2 0.5,0.6 0.1,0.6"}


def test_an_edit_is_outlined_by_its_mask_and_not_its_box(shown):
    assert outlined(shown(EditRecord("remove", ("dog",), 0.12, (TRIANGLE,)))) == {
        "0.1,0.2 0.6,0.2 0.3,0.9"
    }


def test_an_episode_names_its_edits(shown):
    assert "Recoloured: bus, 12% of the image" in shown(
        EditRecord("recolour", ("bus",), 0.12, (TRIANGLE,))
    )


def test_an_episode_shows_the_organisers_own_examples(shown):
    html = shown(notes=lambda image: (Note(None, "Counts are hard"), Note(image, "")))
    assert "Counts are hard" in html and 'alt="Example 2"' in html and "cf-waiting" not in html
