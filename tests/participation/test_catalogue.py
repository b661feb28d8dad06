"""The catalogue: complete in each language, used in full, and open to a workspace's own files."""

import re
import tomllib
from pathlib import Path
from typing import get_args

import pytest

import cfvqa_core
from cfvqa_core import UserError
from cfvqa_core.participation.arrival import Reason
from cfvqa_core.participation.catalogue import (
    ENGLISH,
    LOCALES,
    check_languages,
    choose_language,
    english_strings,
    language_names,
    words_in,
)
from cfvqa_core.participation.recruitment import REFILLING_SITES
from cfvqa_core.participation.steps.step import CONFIDENCE_LEVELS
from cfvqa_core.study.groups import GROUPS, TaskName
from cfvqa_core.study.lesson import RuleKind
from cfvqa_core.study.settings import CONSENT
from cfvqa_core.web.participant.page import preferred_languages

PACKAGE = Path(cfvqa_core.__file__).parent
# The code "qaa" is reserved for private use, so it stands for a language that is never shipped.
SHIPPED = sorted(path.stem for path in LOCALES.glob("*.toml"))


def keys_in_code():
    """Patterns for the keys that the code names, with a wildcard wherever it fills in a part."""
    pages = ("views/guide.py", "views/templates/guide.html", "web/participant/no_page.html")
    sources = [*(PACKAGE / "participation").rglob("*.py"), *(PACKAGE / page for page in pages)]
    python = "".join(path.read_text() for path in sources)
    script = "".join(path.read_text() for path in (PACKAGE / "web/participant").rglob("*.js"))
    tables = "|".join({key.split(".")[0] for key in english_strings()})
    named = re.findall(rf"""["']((?:{tables})\.[\w.{{}}-]+)["']""", python)
    named += [f"page.{key}" for key in re.findall(r"""(?:\bt\(|strings\[)["`](.+?)["`]""", script)]
    return {re.sub(r"\$?\{.*?\}", "[^.]+", key) for key in named}


def names_under(table):
    return {key.split(".")[1] for key in english_strings() if key.startswith(f"{table}.")}


def keys_of(table, prefix=""):
    if not isinstance(table, dict):
        return {prefix[1:]}
    return {key for name, value in table.items() for key in keys_of(value, f"{prefix}.{name}")}


@pytest.mark.parametrize("language", SHIPPED)
def test_each_language_has_exactly_the_english_strings_and_placeholders(language, tmp_path):
    check_languages([language], tmp_path)
    table = tomllib.loads((LOCALES / f"{language}.toml").read_text(encoding="utf-8"))
    assert keys_of(table) == set(english_strings())


def test_every_string_that_the_code_names_is_there():
    found = {key for key in keys_in_code() if any(re.fullmatch(key, k) for k in english_strings())}
    assert found == keys_in_code()


def test_every_string_is_named_by_the_code():
    named = re.compile("|".join(keys_in_code()))
    assert not [key for key in english_strings() if not named.fullmatch(key)]


@pytest.mark.parametrize(
    ("table", "names"),
    [
        ("tasks", get_args(TaskName)),
        ("notices", get_args(Reason)),
        ("recruiting", REFILLING_SITES),
    ],
)
def test_a_table_has_an_entry_for_each_name_and_no_other(table, names):
    assert names_under(table) == set(names)


def test_every_source_rule_and_level_has_its_words():
    needed = {f"examples.{group.examples}.about" for group in GROUPS.values()}
    needed |= {
        f"lesson.rules.{kind}"
        for kind in get_args(RuleKind)
        if kind not in ("question-type", "object")
    }
    needed |= {f"page.confidence.{level}" for level in CONFIDENCE_LEVELS}
    assert needed <= set(english_strings())


@pytest.mark.parametrize("language", SHIPPED)
def test_a_placebo_reads_as_the_real_thing(language, tmp_path):
    words = words_in(language, tmp_path)
    for part in ("about", "caption"):
        assert words.say(f"examples.random_objects.{part}") == words.say(f"examples.objects.{part}")


def test_the_english_consent_is_the_one_that_studies_store():
    assert english_strings()["consent.text"] == CONSENT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_workspace_adds_a_language_with_one_file(tmp_path, encoding):
    french = ENGLISH.read_text(encoding="utf-8").replace('"English"', '"Français"')
    (tmp_path / "qaa.toml").write_text(french, encoding=encoding, newline="\r\n")
    check_languages(["qaa"], tmp_path)
    assert language_names(tmp_path)["qaa"] == "Français"


def test_a_workspace_rewords_single_strings(tmp_path):
    (tmp_path / "de-CH.toml").write_text('page.close = "Schliessen"')
    check_languages(["de-CH"], tmp_path)
    words = words_in("de-CH", tmp_path)
    assert (words.say("page.close"), words.say("page.back")) == ("Schliessen", "Zurück")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, r"there is no 'qaa'\. Choose from .*en.*qaa\.toml"),
        ('page.close = "Fermer"', r"qaa\.toml lacks \d+ of the strings, such as consent\.text"),
        ("page.close = Fermer", r"qaa\.toml: .*line 1"),
        ("page.close = 3", r"page\.close must be a text"),
        ('page.panel.example = "Exemple {numéro}"', r"same words in braces .*\{number\}"),
    ],
)
def test_a_language_that_cannot_be_used_is_explained(tmp_path, text, message):
    if text:
        (tmp_path / "qaa.toml").write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        check_languages(["qaa"], tmp_path)


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("de-AT,de;q=0.9,en;q=0.8", "de"),
        ("fr, en;q=0.2, de;q=0.7", "de"),
        ("PT-pt", "pt-BR"),
        ("de;q=0, *", "es"),
        ("", "es"),
    ],
)
def test_a_browser_picks_among_the_studys_languages(header, language):
    preferred = preferred_languages({"accept-language": header})
    assert choose_language(preferred, ["es", "en", "de", "pt-BR"]) == language
