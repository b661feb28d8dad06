"""A workspace refuses any log but its own, until it is moved on purpose."""

import os

import pytest
from fakes import fake_study
from pilots import SMALL, make_pilot, responses, run

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.ownership import OtherLog
from cfvqa_core.participation.log.response_log import ResponseLog, open_log, postgres_url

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
