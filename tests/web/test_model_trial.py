from fakes import BlockEndpoint
from harness import serving
from streamlit.testing.v1 import AppTest

from cfvqa_core.web.server import site


def script():
    from cfvqa_core.web.models import offer_model_form

    offer_model_form("model")


def test_trying_a_model_shows_the_photo_its_reply_and_the_request(blocks, monkeypatch):
    monkeypatch.setattr(site, "workspace", lambda: blocks)
    page = AppTest.from_function(script, default_timeout=60)
    page.session_state.dataset = "blocks"
    page.run().button[0].click().run()
    with serving(BlockEndpoint) as address:
        page.text_input[0].set_value(f"{address}/v1#blocks")
        # The runner runs the whole script, so the dialog has to be opened again with each press.
        for button in page.button[:2]:
            button.click()
        page.run()
    (card,) = (each.proto.body for each in page.get("html"))
    assert "data:image/jpeg" in card and "The judge reads this as \u201cred\u201d" in card
    assert "What color is the block?" in page.code[0].value
