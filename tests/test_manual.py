"""The manual's links lead somewhere, and its commands and settings are ones that cfvqa takes."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
import typer

from cfvqa_core.cli import app
from cfvqa_core.study.settings import parse_settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    fenced = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    return [block for page in PAGES for block in fenced.findall(page.read_text("utf-8"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def commands():
    for block in blocks("sh"):
        for line in block.splitlines():
            if line.startswith("cfvqa "):
                yield shlex.split(line, comments=True)[1:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\((?!https?:)(.+?)\)", page.read_text("utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("words", list(commands()), ids=" ".join)
def test_a_command_that_is_shown_exists_with_its_options(words):
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    known = {name for parameter in command.params for name in parameter.opts}
    assert {word for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize("text", [each for each in blocks("toml") if each.startswith("name =")])
def test_a_study_that_is_shown_has_valid_settings(text):
    given = tomllib.loads(text)
    assert parse_settings(given).groups == given["groups"]
