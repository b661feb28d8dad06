"""Responses belong to the study that took them, whatever is done to folders by hand."""

import json
import shutil

import pytest
from fakes import fake_study
from pilots import SMALL, make_pilot, responses

from cfvqa_core.base.errors import UserError
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.response_log import open_log


@pytest.fixture
def pilot(workspace):
    return make_pilot(workspace)


def test_a_folder_copied_by_hand_is_a_new_draft(workspace, log, pilot):
    shutil.copytree(pilot.folder, workspace.studies / "again")
    copy = open_study(workspace, "again")
    assert (log.status(copy).state, log.status(copy).share, responses(copy)) == ("draft", None, [])
    assert copy.episodes == pilot.episodes and copy.settings.name == "again"
    assert len(responses(open_study(workspace, "pilot"))) == 18


def test_a_copy_does_not_inherit_when_the_original_is_deleted(workspace, pilot):
    shutil.copytree(pilot.folder, workspace.studies / "again")
    open_study(workspace, "again")
    shutil.rmtree(pilot.folder)
    assert not responses(open_study(workspace, "again"))


def test_a_folder_renamed_by_hand_keeps_its_responses_and_its_link(workspace, pilot):
    share = open_log(workspace).status(pilot).share
    pilot.folder.rename(workspace.studies / "main")
    renamed = open_study(workspace, "main")
    assert (len(responses(renamed)), open_log(workspace).status(renamed).share) == (18, share)


def test_the_log_remembers_a_rename_when_a_copy_takes_the_old_name(workspace, pilot):
    pilot.folder.rename(workspace.studies / "main")
    open_study(workspace, "main")
    shutil.copytree(workspace.studies / "main", pilot.folder)
    assert not responses(open_study(workspace, "pilot"))
    assert len(responses(open_study(workspace, "main"))) == 18


def test_a_study_deleted_and_built_again_starts_empty(workspace, pilot):
    shutil.rmtree(pilot.folder)
    again = fake_study(workspace, name="pilot", **SMALL)
    assert again.episodes == pilot.episodes
    assert not responses(open_study(workspace, "pilot"))


def test_edited_episodes_are_named_even_after_the_study_was_read(workspace, pilot):
    open_study(workspace, "pilot")
    path = pilot.folder / "episodes.json"
    path.write_bytes(path.read_bytes().replace(b'"outcome":true', b'"outcome":false', 1))
    with pytest.raises(UserError, match=r"episodes\.json is damaged or was edited"):
        open_study(workspace, "pilot")


def test_an_edited_setting_is_named(workspace, pilot):
    path = pilot.folder / "manifest.json"
    path.write_text(path.read_text().replace('"fastest_seconds": 1.0', '"fastest_seconds": 9.0'))
    with pytest.raises(UserError, match=r"manifest\.json is damaged or was edited"):
        open_study(workspace, "pilot")


def test_a_manifest_that_was_only_laid_out_anew_is_sound(workspace, pilot):
    path = pilot.folder / "manifest.json"
    path.write_text(
        json.dumps(json.loads(path.read_text()), indent=4, sort_keys=True), newline="\r\n"
    )
    assert open_study(workspace, "pilot").key == pilot.key


def test_a_damaged_image_is_named_and_never_handed_out(pilot):
    name = min(pilot.images)
    pilot.check_images()
    pilot.image_path(name).write_bytes(pilot.image(max(pilot.images)))
    assert pilot.damaged_images() == [name]
    with pytest.raises(UserError, match=name):
        pilot.image(name)
