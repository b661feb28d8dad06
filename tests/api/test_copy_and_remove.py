import io
import shutil

import pytest
from pilots import COMMENT, all_bytes, make_pilot, responses, run

from cfvqa_core.api.studies import holdings, plan_removal
from cfvqa_core.base.errors import UserError
from cfvqa_core.cli.terminal import confirm
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.frozen import study_names


@pytest.fixture
def pilot(workspace):
    return make_pilot(workspace)


def test_a_copy_is_a_draft_with_the_same_episodes_and_no_responses(workspace, pilot):
    run(workspace, "copy", "pilot", "again")
    copy = open_study(workspace, "again")
    assert copy.episodes == pilot.episodes and not copy.damaged_images()
    assert copy.settings.chosen() == pilot.settings.chosen() | {"name": "again"}
    status = open_log(workspace).status(copy)
    assert (status.state, status.share, responses(copy)) == ("draft", None, [])


@pytest.mark.parametrize("name", ["pilot", "PILOT", "../out", ""])
def test_a_copy_needs_a_free_and_proper_name(workspace, pilot, name):
    with pytest.raises(UserError, match=r"already a study|cannot name"):
        run(workspace, "copy", "pilot", name)
    assert [path.name for path in workspace.studies.iterdir()] == ["pilot"]


def test_a_removal_says_what_will_be_lost(workspace, pilot):
    sentence = plan_removal(workspace, "pilot").sentence
    assert "12 responses from 3 real participants" in sentence and "It is open" in sentence


def test_with_no_terminal_and_no_yes_nothing_is_removed(workspace, pilot):
    with pytest.raises(UserError, match="--yes"):
        run(workspace, "remove", "pilot")
    assert len(responses(open_study(workspace, "pilot"))) == 18


def test_in_a_terminal_the_default_answer_is_no(monkeypatch):
    typed = io.StringIO("\n")
    typed.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", typed)
    with pytest.raises(UserError, match=r"^Nothing was changed"):
        confirm("All is lost.", "Go on?", yes=False)


def test_removing_erases_the_responses_and_the_link_of_that_study_alone(workspace, log, pilot):
    other, token = make_pilot(workspace, "other"), log.status(pilot).share
    run(workspace, "remove", "pilot", "--yes")
    assert [path.name for path in workspace.studies.iterdir()] == ["other"]
    assert (log.shared_key(token), responses(pilot), log.counts(pilot, "real")) == (None, [], [])
    assert len(responses(other)) == 18 and holdings(log).people == 3


def test_a_removed_study_leaves_no_trace_on_the_disk(workspace, pilot):
    assert COMMENT.encode() in all_bytes(workspace.root)
    run(workspace, "remove", "pilot", "--yes")
    assert COMMENT.encode() not in all_bytes(workspace.root)


@pytest.mark.parametrize("damaged", [None, "episodes.json", "manifest.json"])
def test_removing_a_folder_copied_by_hand_spares_the_original(workspace, pilot, damaged):
    copy = shutil.copytree(pilot.folder, workspace.studies / "again")
    if damaged:
        (copy / damaged).write_text("{")
    run(workspace, "remove", "again", "--yes")
    assert study_names(workspace) == ["pilot"] and len(responses(pilot)) == 18


@pytest.mark.parametrize("lost", ["episodes.json", "manifest.json", "."])
def test_the_responses_of_a_damaged_or_deleted_study_can_be_erased(workspace, pilot, lost):
    open_study(workspace, "pilot")
    shutil.rmtree(pilot.folder) if lost == "." else (pilot.folder / lost).write_text("{")
    assert run(workspace, "remove", "pilot", "--yes")["participants"] == 3
    assert not responses(pilot) and not study_names(workspace)


@pytest.mark.parametrize("name", ["pilto", "..", "../datasets"])
def test_only_a_study_can_be_removed(workspace, pilot, name):
    with pytest.raises(UserError, match="Choose from pilot"):
        run(workspace, "remove", name, "--yes")


def test_removing_in_the_wrong_folder_makes_no_workspace_there(workspace):
    with pytest.raises(UserError, match="no study called"):
        run(workspace, "remove", "pilot", "--yes")
    assert not workspace.root.exists()
