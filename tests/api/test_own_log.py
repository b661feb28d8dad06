"""A workspace refuses any log but its own, until it is moved on purpose."""

import os

import pytest
from fakes import fake_study
from pilots import SMALL, make_pilot, responses, run
from visiting import take

from cfvqa_core.api.studies import holdings
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.ownership import OtherLog
from cfvqa_core.participation.log.response_log import ResponseLog, open_log, postgres_url
from cfvqa_core.participation.visits import Visits

URL = "CFVQA_DATABASE_URL"


def as_before_logs_were_recorded(workspace):
    (workspace.data / "log.json").unlink()


@pytest.mark.parametrize("age", ["new", "old", "old, with an empty file", "old, built on the file"])
def test_a_shell_without_the_variable_changes_nothing(
    request, workspace, tmp_path, monkeypatch, age
):
    if age == "old, built on the file":
        fake_study(workspace, name="pilot", **SMALL)
        open_study(workspace, "pilot")
    request.getfixturevalue("postgres")
    if not workspace.log.exists():
        make_pilot(workspace)
    pilot, address, backup = open_study(workspace, "pilot"), os.environ[URL], tmp_path / "good.zip"
    open_log(workspace).set_state(pilot, "open")
    run(workspace, "backup", backup)
    good, answers, settings = backup.read_bytes(), responses(pilot), tmp_path / "study.toml"
    settings.write_text(pilot.settings.to_toml().replace("participants = 30", "participants = 9"))
    if age != "new":
        as_before_logs_were_recorded(workspace)
    if age == "old, with an empty file":
        ResponseLog(workspace.log).close()

    monkeypatch.delenv(URL)
    for command in (["build", settings], ["backup", backup], ["remove", "pilot", "--yes"]):
        with pytest.raises(OtherLog, match=URL):
            run(workspace, *command)
    with pytest.raises(OtherLog, match=URL):
        run(workspace, "restore", backup, "--yes")

    monkeypatch.setenv(URL, address)
    assert open_study(workspace, "pilot").settings == pilot.settings
    assert (backup.read_bytes(), responses(pilot)) == (good, answers)


@pytest.mark.parametrize("old", [False, True])
def test_a_stray_variable_does_not_hide_the_responses_in_the_file(request, workspace, old):
    make_pilot(workspace)
    open_study(workspace, "pilot")
    if old:
        as_before_logs_were_recorded(workspace)
    request.getfixturevalue("postgres")
    with pytest.raises(OtherLog, match=f"Unset {URL}"):
        run(workspace, "remove", "pilot", "--yes")


def test_a_database_is_known_by_its_id_and_not_by_its_address(postgres, workspace, monkeypatch):
    make_pilot(workspace)
    monkeypatch.setenv(URL, f"{os.environ[URL]}?application_name=cron")
    assert len(responses(open_study(workspace, "pilot"))) == 18
    with open_log(workspace).transaction() as database:
        database.exec_driver_sql("UPDATE meta SET value = 'other' WHERE name = 'log_id'")
    monkeypatch.setenv(URL, f"{os.environ[URL]}2")
    with pytest.raises(OtherLog, match=postgres_url().database):
        open_log(workspace)


def test_a_lost_file_is_not_replaced_by_an_empty_one_unasked(workspace, tmp_path):
    make_pilot(workspace)
    open_log(workspace).close()
    workspace.log.unlink()
    with pytest.raises(OtherLog, match="cfvqa restore"):
        run(workspace, "backup", tmp_path / "backup.zip")
    with pytest.raises(UserError, match="--yes"):
        run(workspace, "use-log")
    assert not workspace.log.exists()
    run(workspace, "use-log", "--yes")
    assert not responses(open_study(workspace, "pilot"))


def test_a_study_folder_deployed_beside_a_new_database_can_be_opened(request, workspace, tmp_path):
    host = Workspace(tmp_path / "host")
    host.studies.mkdir(parents=True)
    fake_study(workspace, name="pilot", **SMALL).folder.rename(host.studies / "pilot")
    request.getfixturevalue("postgres")
    assert run(host, "open", "pilot")["state"] == "open"
    assert run(host, "backup", tmp_path / "backup.zip")["studies"] == ["pilot"]


@pytest.fixture
def moved(request, workspace, tmp_path, monkeypatch):
    """As an earlier release left it, in a shell without the variable. Gives the variable's value.

    Three people took `pilot` on the file. Then three more did in a database, where `later` is open.
    """
    pilot, later = make_pilot(workspace), fake_study(workspace, name="later", **SMALL)
    for study in (pilot, later):
        open_study(workspace, study.name)
    request.getfixturevalue("postgres")
    run(workspace, "use-log", "--yes")
    for study in (pilot, later):
        open_log(workspace).set_state(study, "open")
    for _ in range(3):
        take(Visits(pilot, open_log(workspace)))
    run(workspace, "backup", tmp_path / "good.zip")
    as_before_logs_were_recorded(workspace)
    address = os.environ[URL]
    monkeypatch.delenv(URL)
    return address


def test_a_file_that_is_only_assumed_says_so_and_gives_way_to_the_database(
    workspace, moved, monkeypatch, caplog
):
    assert open_log(workspace).status(open_study(workspace, "later")).state == "draft"
    assert URL in caplog.text
    monkeypatch.setenv(URL, moved)
    assert open_log(workspace).status(open_study(workspace, "later")).state == "open"
    monkeypatch.delenv(URL)
    with pytest.raises(OtherLog, match=f"Set {URL}"):
        open_log(workspace)


def test_on_a_file_that_is_only_assumed_no_draft_changes_and_no_other_backup_is_lost(
    workspace, moved, tmp_path
):
    later, good, settings = (
        open_study(workspace, "later"),
        tmp_path / "good.zip",
        tmp_path / "s.toml",
    )
    settings.write_text(later.settings.to_toml().replace("participants = 30", "participants = 9"))
    before = good.read_bytes()
    for command in (["build", settings], ["remove", "later", "--yes"], ["backup", good]):
        with pytest.raises(OtherLog, match=URL):
            run(workspace, *command)
    assert (good.read_bytes(), open_study(workspace, "later").settings) == (before, later.settings)


def test_a_removal_from_a_file_that_was_wrongly_assumed_reaches_the_database(
    workspace, moved, monkeypatch, tmp_path
):
    run(workspace, "remove", "pilot", "--yes")
    monkeypatch.setenv(URL, moved)
    run(workspace, "backup", tmp_path / "new.zip")
    assert holdings(open_log(workspace)).people == 0


def test_a_file_with_later_people_does_not_give_way(workspace, moved, monkeypatch):
    take(Visits(open_study(workspace, "pilot"), open_log(workspace)))
    monkeypatch.setenv(URL, moved)
    with pytest.raises(OtherLog, match=f"Unset {URL}"):
        open_log(workspace)


def test_a_file_that_a_restore_to_postgres_left_behind_is_refused(
    request, workspace, tmp_path, monkeypatch
):
    make_pilot(workspace)
    run(workspace, "backup", tmp_path / "backup.zip")
    request.getfixturevalue("postgres")
    run(workspace, "restore", tmp_path / "backup.zip", "--yes")
    as_before_logs_were_recorded(workspace)
    monkeypatch.delenv(URL)
    with pytest.raises(OtherLog, match=URL):
        open_study(workspace, "pilot")


def test_an_older_workspace_on_its_file_needs_no_step(workspace, tmp_path):
    make_pilot(workspace)
    open_study(workspace, "pilot")
    run(workspace, "backup", backup := tmp_path / "backup.zip")
    run(workspace, "restore", backup, "--yes")
    as_before_logs_were_recorded(workspace)
    take(Visits(open_study(workspace, "pilot"), open_log(workspace)))
    assert "use-log" in run(workspace, "backup", backup)["warnings"][0]
    run(workspace, "copy", "pilot", "new")
    assert [
        run(workspace, "remove", name, "--yes")["participants"] for name in ("new", "pilot")
    ] == [0, 4]
    run(workspace, "use-log", "--yes")
    assert not run(workspace, "backup", backup)["warnings"]
