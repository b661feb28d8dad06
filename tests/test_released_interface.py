"""A program that was written against the first release keeps working, and so do its studies."""

import json
import shutil
from pathlib import Path

import pytest
from harness import Server
from playwright.sync_api import expect
from released import interface

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.study.settings import Settings

RELEASED = json.loads(Path(interface.__file__).with_name("interface-1.json").read_text())


def unpacked(root, archive=interface.WORKSPACE):
    shutil.unpack_archive(archive, root)
    return Workspace(root), json.loads((root / "expected.json").read_text())


@pytest.fixture
def old(tmp_path):
    return unpacked(tmp_path)[0]


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """A server on a format-1 workspace, and what that held."""
    workspace, expected = unpacked(tmp_path_factory.mktemp("upgraded"))
    with Server(workspace) as server:
        yield server, expected


def assert_kept(part, found):
    """Anything may be added, except an argument that must be given to something released."""
    assert sorted(set(RELEASED[part]) - found) == []
    released = {fact.split(" needs ")[0] for fact in RELEASED[part]}
    needed = {fact for fact in found if " needs " in fact and fact.split(" needs ")[0] in released}
    assert sorted(needed - set(RELEASED[part])) == []


def test_python_names_and_their_arguments_are_kept():
    assert_kept("python", interface.python())


def test_commands_and_their_flags_are_kept():
    assert_kept("commands", interface.commands())


def test_the_keys_of_printed_json_are_kept(old, same_workers):
    assert_kept("printed", interface.printed(old.root))


def test_exported_columns_keep_their_names_types_and_places(old):
    assert_kept("exported", interface.exported(old.root))


def test_routes_answer_as_they_did(upgraded):
    server, expected = upgraded
    assert_kept("routes", interface.routes(server.url, expected["contents"]["organiser"]))


@pytest.mark.parametrize("name", ["right", "change"])
def test_someone_half_way_resumes_and_finishes(upgraded, name):
    server, expected = upgraded
    study, token = open_study(server.workspace, name), expected["links"][name]["token"]
    screen = server.post(study, "arrive", token=token).json()
    assert screen["turn"] == 3
    while screen["stage"] == "step":
        assert server.http.request("GET", f"{server.url}/{screen['test']['image']}").status == 200
        answer = {"turn": screen["turn"], "guess": True, "ms": 2000}
        screen = server.post(study, "answer", token=token, **answer).json()
    done = server.post(study, "comment", token=token, text="").json()
    assert (done["stage"], done["out_of"]) == ("done", study.settings.episodes)
    assert server.log.people(study) == (7, 7)


def test_a_stakeholders_link_still_opens_its_study(upgraded, new_page):
    server, expected = upgraded
    page = new_page()
    page.goto(server.url + expected["links"]["right"]["share"])
    expect(page.get_by_role("heading", name="right").first).to_be_visible()
    expect(page.get_by_text("of 8 planned").first).to_be_visible()


def settings_then(workspace, name):
    return json.loads((workspace.studies / name / "manifest.json").read_text())["settings"]


def test_a_setting_added_later_leaves_a_study_the_same_until_it_is_used(old):
    class Later(Settings):
        sound: bool = False

    study, then = open_study(old, "right"), settings_then(old, "right")
    assert study.is_same_build(Later(**then), study.episodes)
    assert not study.is_same_build(Later(**then, sound=True), study.episodes)


def test_edited_episodes_are_noticed_in_format_1_too(old):
    path = old.studies / "right" / "episodes.json"
    path.write_bytes(path.read_bytes().replace(b'"outcome":true', b'"outcome":false', 1))
    with pytest.raises(UserError, match=r"episodes\.json.*was edited"):
        open_study(old, "right")


def test_a_folder_that_was_copied_before_the_upgrade_leaves_the_responses_to_the_original(old):
    shutil.copytree(old.studies / "right", old.studies / "again")
    assert interface.run(old.root, "open", "again")["state"] == "open"
    assert open_study(old, "again").key != open_study(old, "right").key
    assert interface.run(old.root, "results", "right")["groups"][0]["participants"] > 0
