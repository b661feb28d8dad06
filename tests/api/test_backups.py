import os
import shutil
import stat
import threading
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from pilots import make_pilot, responses, run
from visiting import take

from cfvqa_core.api.servers import serving
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.response_log import ResponseLog, open_log, postgres_url
from cfvqa_core.participation.visits import Visits
from cfvqa_core.study.frozen import study_names

KEPT = [
    "data/datasets/sample/painted-v1/a/b.png",
    "data/reports/r/report.json",
    "data/locales/fr.toml",
    "inpainter.safetensors",
]


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def saved(workspace, backup):
    """The study, to which a fourth person came after the backup."""
    pilot = make_pilot(workspace)
    run(workspace, "backup", backup)
    take(Visits(pilot, open_log(workspace)))
    return pilot


def test_a_backup_holds_what_cannot_be_computed_again(workspace, backup, tmp_path):
    for name in [*KEPT, "data/cache/x", "data/jobs/j/status.json", "index/i.faiss"]:
        (workspace.root / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace.root / name).write_text(name)
    run(workspace, "backup", backup)
    run(Workspace(tmp_path / "new"), "restore", backup)
    assert set(zipfile.ZipFile(backup).namelist()) == {*KEPT, "data/responses.sqlite", "cfvqa.json"}
    assert [(tmp_path / "new" / name).read_text() for name in KEPT] == KEPT


@pytest.mark.skipif(os.name == "nt", reason="Windows has other permissions")
def test_a_backup_and_what_a_restore_writes_are_private(workspace, saved, backup):
    kept = Path(run(workspace, "restore", backup, "--yes")["kept"])
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (backup, workspace.log, kept)]
    assert modes == [0o600, 0o600, 0o700]


def test_links_and_places_carry_on_after_a_restore_elsewhere(
    workspace, log, backup, tmp_path, monkeypatch
):
    pilot = make_pilot(workspace)
    token, _ = take(Visits(pilot, log), turns=3)
    run(workspace, "backup", backup)
    share, elsewhere = log.status(pilot).share, Workspace(tmp_path / "elsewhere")
    monkeypatch.delenv("CFVQA_DATABASE_URL", raising=False)
    run(elsewhere, "restore", backup)
    study, restored = open_study(elsewhere, "pilot"), open_log(elsewhere)
    assert Visits(study, restored).arrive(token, {})["turn"] == 3
    assert (restored.status(study).share, len(responses(study))) == (share, 21)


def test_a_backup_made_while_people_answer_is_of_one_moment(workspace, log, backup, tmp_path):
    pilot, stop = make_pilot(workspace, participants=10_000), threading.Event()

    def answer():
        while not stop.is_set():
            take(Visits(pilot, log))

    answering = threading.Thread(target=answer)
    answering.start()
    try:
        acknowledged = len(responses(pilot))
        run(workspace, "backup", backup)
    finally:
        stop.set()
        answering.join()
    shutil.unpack_archive(backup, tmp_path / "unzipped")
    copy = ResponseLog(Workspace(tmp_path / "unzipped").log)
    stored = Counter(row.participant for row in copy.since(schema.responses, pilot, "real", 0))
    people = copy.since(schema.participants, pilot, "real", 0)
    assert stored == Counter({person.id: person.turn for person in people})
    assert stored.total() >= acknowledged


def test_a_restore_over_a_live_write_ahead_log_is_sound_and_keeps_the_newer_answers(
    workspace, saved, backup
):
    assert Path(f"{workspace.log}-wal").stat().st_size
    kept = Workspace(Path(run(workspace, "restore", backup, "--yes")["kept"]))
    assert len(responses(open_study(workspace, "pilot"))) == 18
    assert len(responses(open_study(kept, "pilot"))) == 24


def test_a_restore_takes_away_studies_made_since(workspace, saved, backup):
    run(workspace, "copy", "pilot", "later")
    kept = Workspace(Path(run(workspace, "restore", backup, "--yes")["kept"]))
    assert study_names(workspace) == ["pilot"] and "later" in study_names(kept)


def test_a_restore_mends_an_emptied_log(workspace, saved, backup):
    open_log(workspace).close()
    workspace.log.write_bytes(b"")
    run(workspace, "restore", backup, "--yes")
    assert len(responses(open_study(workspace, "pilot"))) == 18


def test_with_no_terminal_and_no_yes_nothing_is_restored(workspace, saved, backup):
    with pytest.raises(UserError, match="--yes"):
        run(workspace, "restore", backup)
    assert len(responses(saved)) == 24


def test_a_restore_is_refused_while_a_server_runs(workspace, saved, backup):
    with (
        serving(workspace, "http://localhost:8501"),
        pytest.raises(UserError, match="localhost:8501"),
    ):
        run(workspace, "restore", backup, "--yes")
    assert len(responses(saved)) == 24
    assert run(workspace, "restore", backup, "--yes")["log"] == "replaced"


@pytest.mark.parametrize("where", [0.01, 0.5, 0.999])
def test_a_damaged_backup_changes_nothing(workspace, saved, backup, where):
    data = bytearray(backup.read_bytes())
    start = int(where * len(data))
    data[start : start + 200] = bytes(len(data[start : start + 200]))
    backup.write_bytes(data)
    with pytest.raises(UserError, match="is damaged"):
        run(workspace, "restore", backup, "--yes")
    assert len(responses(open_study(workspace, "pilot"))) == 24
    assert not (workspace.data / "replaced").exists()


def test_an_empty_folder_never_overwrites_a_backup(saved, backup, tmp_path):
    before = backup.read_bytes()
    with pytest.raises(UserError, match="nothing to back up"):
        run(Workspace(tmp_path / "wrong"), "backup", backup)
    assert backup.read_bytes() == before


def test_a_damaged_study_is_backed_up_with_a_warning(workspace, backup):
    (make_pilot(workspace).folder / "episodes.json").write_text("{")
    (warning,) = run(workspace, "backup", backup)["warnings"]
    assert "episodes.json" in warning


def test_a_restore_fills_an_unused_postgres_database(request, workspace, saved, backup):
    key = open_log(workspace).secret("organiser_key")
    request.getfixturevalue("postgres")
    assert run(workspace, "restore", backup, "--yes")["log"] == "loaded"
    assert open_log(workspace).where == postgres_url()
    assert (len(responses(saved)), open_log(workspace).secret("organiser_key")) == (18, key)


def test_a_restore_leaves_peoples_responses_in_postgres(postgres, workspace, saved, backup):
    shutil.rmtree(saved.folder)
    restored = run(workspace, "restore", backup, "--yes")
    assert restored["log"] == "kept" and "PostgreSQL" in restored["note"]
    assert len(responses(open_study(workspace, "pilot"))) == 24
