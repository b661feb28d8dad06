"""What was erased stays erased, in everything that the workspace keeps."""

import shutil
import time
from pathlib import Path
from unittest import mock

import pytest
from fakes import fake_study
from pilots import SMALL, all_bytes, responses, run
from visiting import take

from cfvqa_core.api import demo
from cfvqa_core.api.archives import write_archive
from cfvqa_core.api.backups import restore
from cfvqa_core.api.studies import holdings
from cfvqa_core.base.progress import silent
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.response_log import ResponseLog, open_log
from cfvqa_core.participation.visits import Visits
from cfvqa_core.study.frozen import study_names

PROLIFIC = {"recruitment": "prolific", "completion_code": "C0DE"}


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup.zip"


def with_ann_and_bob(workspace, backup, **given):
    """The study's visits and Ann's token, after a backup."""
    log = open_log(workspace)
    visits = Visits(fake_study(workspace, log, "pilot", **PROLIFIC | SMALL | given), log)
    ann, _ = (take(visits, link={"PROLIFIC_PID": name})[0] for name in ("ann-id", "bob-id"))
    run(workspace, "backup", backup)
    return visits, ann


def reopened(workspace):
    return Visits(open_study(workspace, "pilot"), open_log(workspace))


def only_bob_is_left(workspace):
    held, log = all_bytes(workspace.root), open_log(workspace)
    counts = log.counts(open_study(workspace, "pilot"), "real")
    withdrew = sum(row.people for row in counts if row.event == "withdrew")
    return b"ann-id" not in held and (holdings(log).people, withdrew) == (1, 1)


@pytest.mark.parametrize("mishap", [None, "emptied", "deleted", "no file of marks"])
def test_a_restore_does_not_bring_back_someone_who_withdrew(workspace, backup, mishap):
    visits, ann = with_ann_and_bob(workspace, backup)
    visits.withdraw(ann)
    open_log(workspace).close()
    if mishap == "emptied":
        workspace.log.write_bytes(b"")
    elif mishap:
        (workspace.log if mishap == "deleted" else workspace.data / "erased.txt").unlink()
    run(workspace, "restore", backup, "--yes")
    assert only_bob_is_left(workspace)


def test_someone_who_withdrew_and_joined_again_keeps_the_second_visit(workspace, backup):
    visits, ann = with_ann_and_bob(workspace, backup)
    visits.withdraw(ann)
    take(visits, link={"PROLIFIC_PID": "ann-id"})
    run(workspace, "backup", backup)
    run(workspace, "restore", backup, "--yes")
    assert holdings(open_log(workspace)).people == 2


def test_a_withdrawal_reaches_what_restores_replaced(workspace, backup):
    _, ann = with_ann_and_bob(workspace, backup)
    kept = [run(workspace, "restore", backup, "--yes")["kept"] for _ in "12"]
    reopened(workspace).withdraw(ann)
    assert only_bob_is_left(workspace)
    assert [len(responses(open_study(Workspace(Path(each)), "pilot"))) for each in kept] == [6, 6]


def test_a_withdrawal_holds_across_a_move_to_postgres(request, workspace, backup):
    visits, ann = with_ann_and_bob(workspace, backup)
    visits.withdraw(ann)
    request.getfixturevalue("postgres")
    assert run(workspace, "restore", backup, "--yes")["log"] == "loaded"
    assert only_bob_is_left(workspace)


def test_a_withdrawal_on_another_server_reaches_the_file_that_was_left_here(
    request, workspace, backup, tmp_path
):
    _, ann = with_ann_and_bob(workspace, backup)
    request.getfixturevalue("postgres")
    other = Workspace(tmp_path / "other")
    for place in (workspace, other):
        run(place, "restore", backup, "--yes")
    reopened(other).withdraw(ann)
    run(workspace, "backup", backup)
    assert only_bob_is_left(workspace)


def test_a_withdrawal_holds_in_a_pack_that_is_unpacked_before_or_after(
    workspace, log, backup, tmp_path
):
    visits, ann = with_ann_and_bob(workspace, backup)
    run(workspace, "pack", "pilot", tmp_path / "pack.zip", "--with-responses")
    assert run(workspace, "unpack", tmp_path / "pack.zip")["participants"] == 2
    visits.withdraw(ann)
    assert len(responses(open_study(workspace, "pilot-2"))) == 6
    assert run(workspace, "unpack", tmp_path / "pack.zip")["participants"] == 1


def test_removing_a_study_reaches_what_a_restore_replaced(workspace, backup):
    with_ann_and_bob(workspace, backup)
    run(workspace, "copy", "pilot", "other")
    kept = Workspace(Path(run(workspace, "restore", backup, "--yes")["kept"]))
    run(workspace, "remove", "pilot", "--yes")
    assert b"bob-id" not in all_bytes(workspace.root) and study_names(kept) == ["other"]


def test_a_restore_names_a_removed_study_before_it_brings_it_back(workspace, backup):
    with_ann_and_bob(workspace, backup)
    run(workspace, "remove", "pilot", "--yes")
    restore(workspace, backup, (said := []).append)
    assert "brings back pilot," in said[0] and holdings(open_log(workspace)).people == 2


def withdraw_as_earlier_releases_did(log, study, name):
    """From this log alone, and with no mark."""
    with log.writing(study.key) as writer:
        person = writer.person(log.recruited_as(study, name))
        writer.erase(person.id)
        writer.count("withdrew", person.arm)
        writer.database.execute(schema.erased.delete())
    log.scrub()


def ids_after_the_upgrade(workspace):
    """Those in the log, and those in what each restore replaced."""
    (workspace.data / "log.json").unlink()
    logs = [open_log(workspace), *(ResponseLog(kept.log) for kept in workspace.replaced)]
    people = (log.since(schema.participants, reopened(workspace).study, "real", 0) for log in logs)
    return [" ".join(sorted(row.external_id[:-3] for row in rows)) for rows in people]


@pytest.mark.parametrize(
    ("before", "after", "left"),
    [
        ("", "ann", ["bob eve", "bob cy di"]),
        ("", "bob", ["ann eve", "ann cy di"]),
        ("", "ann bob", ["eve", "cy di"]),
        ("cy", "ann", ["bob eve", "bob di"]),
        ("ann", "", ["bob eve", "bob cy di"]),
        ("bob", "", ["ann eve", "ann cy di"]),
        ("cy", "", ["ann bob eve", "ann bob di"]),
    ],
)
def test_an_earlier_releases_withdrawal_holds_and_nobody_else_is_erased(
    workspace, backup, before, after, left
):
    """Cy and Di join after the backup, and Eve after its restore. Some withdraw before or after that."""
    visits, _ = with_ann_and_bob(workspace, backup, groups=["CG-NoExp"])
    for name in ("cy-id", "di-id"):
        take(visits, link={"PROLIFIC_PID": name}, turns=0)
    for name in before.split():
        withdraw_as_earlier_releases_did(open_log(workspace), visits.study, f"{name}-id")
    run(workspace, "restore", backup, "--yes")
    with mock.patch("time.time", return_value=time.time() + 5):
        take(reopened(workspace), link={"PROLIFIC_PID": "eve-id"}, turns=0)
    for name in after.split():
        withdraw_as_earlier_releases_did(open_log(workspace), visits.study, f"{name}-id")
    assert ids_after_the_upgrade(workspace) == left


def test_an_earlier_releases_withdrawal_in_postgres_reaches_the_file_that_was_left(
    request, workspace, backup
):
    visits, _ = with_ann_and_bob(workspace, backup)
    request.getfixturevalue("postgres")
    run(workspace, "restore", backup, "--yes")
    withdraw_as_earlier_releases_did(open_log(workspace), visits.study, "ann-id")
    (workspace.data / "log.json").unlink()
    assert only_bob_is_left(workspace)


def test_an_earlier_releases_backup_does_not_undo_its_withdrawal(workspace, backup):
    shutil.unpack_archive(
        Path(__file__).parents[1] / "released/format-2-5550e5b.zip", workspace.root
    )
    files = [workspace.log, *workspace.studies.rglob("*.*")]
    with backup.open("wb") as file:
        write_archive(
            file, "backup", [(str(f.relative_to(workspace.root)), f) for f in files], silent
        )
    study, log = open_study(workspace, "right"), open_log(workspace)
    people = holdings(log).people
    withdraw_as_earlier_releases_did(log, study, "id8")
    run(workspace, "restore", backup, "--yes")
    log = open_log(workspace)
    assert (log.recruited_as(study, "id8"), holdings(log).people) == (None, people - 1)


def test_a_removed_demo_study_stays_removed(workspace, log, monkeypatch):
    monkeypatch.setattr(demo, "simulate", lambda *_: None)
    demo.install_demo(workspace).join()
    gone, *others = sorted(study_names(workspace))
    run(workspace, "remove", gone, "--yes")
    demo.install_demo(workspace).join()
    assert sorted(study_names(workspace)) == others != []
