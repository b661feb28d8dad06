"""The settings for languages, the organiser's texts and questions."""

import tomllib

import pytest

from cfvqa_core import UserError
from cfvqa_core.study.questions import in_language
from cfvqa_core.study.settings import parse_settings

ROLE = {"id": "role", "kind": "choice", "text": "Your role?", "options": ["Design", "Other"]}


def settings(**given):
    return parse_settings({"name": "s", "dataset": "sample"} | given)


def test_texts_and_questions_survive_being_written_as_toml():
    both = {"en": 'Say "hi"\n\\', "de": "Grüß dich"}
    written = settings(
        languages=["de", "en"],
        consent=both,
        instructions=both,
        confidence=True,
        questions=[
            ROLE | {"text": both, "options": ["Design", both]},
            ROLE | {"id": "team", "options": [both, {"en": "No", "de": "Nein"}]},
            {"id": "why", "when": "after", "kind": "text", "text": "Why?", "required": False},
        ],
    )
    assert parse_settings(tomllib.loads(written.to_toml())) == written


@pytest.mark.parametrize(
    ("options", "choices"), [([], list("1234567")), ([0, 5, 10], ["0", "5", "10"])]
)
def test_a_scale_runs_from_one_to_seven_unless_it_has_options(options, choices):
    (question,) = settings(questions=[ROLE | {"kind": "scale", "options": options}]).questions
    assert question.choices("en", "en") == choices


def test_a_text_that_lacks_a_language_is_given_in_the_first():
    assert in_language({"en": "Hello", "de": "Hallo"}, "es", "de") == "Hallo"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"languages": ["German"]}, "not a language code"),
        ({"languages": ["de", "de"]}, "de is there twice"),
        ({"consent": " "}, "consent: the text is empty"),
        ({"languages": ["de", "en"], "instructions": {"en": "Hi"}}, "instructions: add de ="),
        ({"languages": ["en", "de"], "consent": {"en": "a", "ger": "b"}}, "a text in 'ger'"),
        ({"questions": [ROLE, ROLE | {"id": "Role"}]}, "two questions have this id"),
        ({"questions": [ROLE | {"id": "Status"}]}, "the export has such a column"),
        ({"questions": [ROLE | {"id": "=1+1"}]}, "starting with a letter"),
        ({"questions": [ROLE | {"options": ["One"]}]}, "'role': give two options or more"),
        ({"questions": [ROLE | {"options": ["A", "A"]}]}, "two options read the same"),
        ({"questions": [ROLE | {"kind": "text"}]}, "a text has no options"),
        ({"questions": [ROLE | {"requird": False}]}, "Did you mean 'required'"),
    ],
)
def test_a_mistake_is_named(given, message):
    with pytest.raises(UserError, match=message):
        settings(**given)
