"""A log that the first release wrote, on both databases."""

import os
import shutil
import sqlite3
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from cfvqa_core.base.errors import UserError
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.migrations import format_2
from cfvqa_core.participation.log.response_log import ResponseLog, open_log, postgres_url
from cfvqa_core.participation.log.schema import read_plan, write_plan

RELEASED = Path(__file__).parents[2] / "released" / "format-1.zip"


def engine_for(where):
    url = f"sqlite:///{where}" if isinstance(where, Path) else where
    return sql.create_engine(url, poolclass=sql.NullPool)


def everything(where):
    """Each table's rows, as the database describes them."""
    tables = sql.MetaData()
    with engine_for(where).connect() as database:
        tables.reflect(database)
        return {
            name: [
                row._asdict()
                for row in database.execute(table.select().order_by(*table.primary_key))
            ]
            for name, table in tables.tables.items()
        }


@pytest.fixture
def old_file(workspace):
    with zipfile.ZipFile(RELEASED) as released:
        released.extract("data/responses.sqlite", workspace.root)
    return workspace.log


@pytest.fixture(params=["sqlite", "postgres"])
def old_log(request, old_file):
    if request.param == "sqlite":
        return old_file
    request.getfixturevalue("postgres")
    tables = sql.MetaData()
    tables.reflect(engine_for(old_file))
    with engine_for(postgres_url()).begin() as database:
        for table in tables.tables.values():
            for column in table.columns:
                column.type = column.type.as_generic()
        tables.create_all(database)
        for name, rows in everything(old_file).items():
            database.execute(tables.tables[name].insert(), rows)
    return postgres_url()


def test_a_migrated_log_has_the_tables_of_a_new_one(old_log):
    ResponseLog(old_log)
    with engine_for(old_log).connect() as database:
        assert compare_metadata(MigrationContext.configure(database), schema.TABLES) == []


def test_a_migration_keeps_every_value(old_log):
    before = everything(old_log)
    ResponseLog(old_log)
    after = everything(old_log)
    for person in after["participants"]:
        plan = read_plan(person["plan_json"])
        assert write_plan(plan) == person["plan_json"]
        person["plan"] = " ".join(map(":".join, plan))
    assert after["meta"].pop(0) == {"name": "format", "value": str(schema.FORMAT)}
    assert after["meta"].pop(0)["name"] == "log_id"
    assert before["meta"].pop(0) == {"name": "format", "value": "1"}
    for name, rows in before.items():
        assert rows == [{column: row[column] for column in rows[0]} for row in after[name]]


def test_a_migration_that_fails_at_its_end_changes_nothing(old_log, monkeypatch):
    before, upgrade = everything(old_log), format_2.upgrade

    def interrupted(operations):
        upgrade(operations)
        raise KeyboardInterrupt

    monkeypatch.setattr(format_2, "upgrade", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ResponseLog(old_log)
    assert everything(old_log) == before


def test_a_server_of_the_first_release_can_add_nobody_to_a_migrated_log(old_log):
    participants = sql.Table("participants", sql.MetaData(), autoload_with=engine_for(old_log))
    newcomer = everything(old_log)["participants"][0] | {"id": "new"}
    ResponseLog(old_log)
    with pytest.raises(sql.exc.DBAPIError, match="plan"), engine_for(old_log).begin() as database:
        database.execute(participants.insert(), newcomer)


def test_servers_that_start_together_migrate_once(old_log, monkeypatch):
    runs, upgrade = [], format_2.upgrade
    monkeypatch.setattr(format_2, "upgrade", lambda operations: runs.append(upgrade(operations)))
    with ThreadPoolExecutor(6) as threads:
        logs = list(threads.map(ResponseLog, [old_log] * 6))
    assert len(runs) == 1
    assert len({log.secret("organiser_key") for log in logs}) == 1


def test_servers_that_start_together_make_one_new_log(workspace):
    with ThreadPoolExecutor(6) as threads:
        logs = list(threads.map(ResponseLog, [workspace.log] * 6))
    assert len({log.secret("organiser_key") for log in logs}) == 1


def test_a_private_copy_is_kept_of_a_file_before_it_is_migrated(old_file):
    before = everything(old_file)
    ResponseLog(old_file)
    copy = old_file.with_name("responses-format-1.sqlite")
    assert everything(copy) == before
    assert os.name == "nt" or stat.S_IMODE(copy.stat().st_mode) == 0o600


def test_someone_who_withdraws_is_erased_from_the_kept_copy_too(workspace, old_file):
    shutil.unpack_archive(RELEASED, workspace.root)
    study, log = open_study(workspace, "right"), open_log(workspace)
    person = log.since(schema.participants, study, "real", 0)[0]
    with log.writing(study) as writer:
        writer.erase(person.id)
    copy = old_file.with_name("responses-format-1.sqlite")
    assert person.id.encode() not in copy.read_bytes()
    assert len(everything(copy)["participants"]) == len(everything(old_file)["participants"])


def test_a_log_emptied_to_zero_bytes_is_not_taken_for_a_new_one(old_file):
    old_file.write_bytes(b"")
    with pytest.raises(UserError, match=r"empty or damaged.*cfvqa restore"):
        ResponseLog(old_file)
    assert old_file.read_bytes() == b""


def test_a_log_without_its_tables_is_not_taken_for_a_new_one(old_file):
    with closing(sqlite3.connect(old_file)) as database:
        database.execute("DROP TABLE meta")
    with pytest.raises(UserError, match="empty or damaged"):
        ResponseLog(old_file)


def test_an_old_sqlite_is_refused_with_the_version_needed(workspace, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(UserError, match=r"needs SQLite 3\.35"):
        ResponseLog(workspace.log)
