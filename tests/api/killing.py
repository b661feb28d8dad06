"""Kill each command that changes a workspace at random moments, and see what it leaves.

`python tests/api/killing.py [--moments N] [--timed] [COMMAND]...` prints, for each command,
how many kills left the workspace as it was before, as it is after, or otherwise. A moment is one of
the command's file operations or SQL statements, or with --timed an instant on the clock. Every
command runs in a fork of this process, which itself never opens a log. With --postgres URL the log is
in that scratch database, whose tables are dropped again and again.
"""

import argparse
import gc
import json
import os
import pickle
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import filelock  # noqa: F401
import sqlalchemy as sql
from fakes import block_table, fake_study
from pilots import SMALL, make_pilot, run
from visiting import take

import cfvqa_core.api.backups
import cfvqa_core.api.packs
import cfvqa_core.api.studies
import cfvqa_core.participation.log.migrations.format_3  # noqa: F401  (once, not in every fork)
from cfvqa_core.api.data import add_dataset
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import dataset_names
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.identity import finish_removals, open_study
from cfvqa_core.participation.log.response_log import open_log, postgres_url
from cfvqa_core.participation.visits import Visits
from cfvqa_core.study.frozen import study_names

COMMANDS = {
    "copy": ["copy", "pilot", "again"],
    "remove": ["remove", "pilot", "--yes"],
    "data remove": ["data", "remove", "blocks", "--yes"],
    "pack": ["pack", "pilot", "out.zip", "--with-responses"],
    "unpack": ["unpack", "pack.zip"],
    "backup": ["backup", "out.zip"],
    "restore": ["restore", "backup.zip", "--yes"],
    "migration": ["share", "right"],  # it has a link already, so this only opens the log
}
CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "sqlite3.connect"}
RELEASED = Path(__file__).parents[1] / "released" / "format-1.zip"


def forked(function, *arguments, kill_after=None):
    """What the function returns in a child, or None if that was killed. It cleans nothing up."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writing, pickle.dumps(function(*arguments)))
        except BaseException:
            os.write(writing, pickle.dumps(traceback.format_exc()))
        os._exit(0)
    os.close(writing)
    if kill_after is not None:
        time.sleep(kill_after)
        os.kill(child, signal.SIGKILL)
    with open(reading, "rb") as pipe:
        result = pipe.read()
    os.waitpid(child, 0)
    return pickle.loads(result) if result else None


def prepare(root, command):
    """The newest acknowledged answers are left in SQLite's write-ahead log alone."""
    workspace = Workspace(root)
    if command == "migration":
        shutil.unpack_archive(RELEASED, root)
        shutil.rmtree(workspace.datasets)
        return
    pilot = make_pilot(workspace, pool=2, groups=["CG-NoExp"])
    add_dataset(workspace, "blocks", block_table(root.parent / "table", images=2))
    run(workspace, "pack", "pilot", root / "pack.zip", "--with-responses")
    run(workspace, "backup", root / "backup.zip")
    fake_study(workspace, name="later", **SMALL | {"pool": 2, "groups": ["CG-NoExp"]})
    take(Visits(pilot, open_log(workspace)))


def reset_postgres(root):
    """Move the workspace's SQLite log, in whatever format, into the database."""
    tables, source = sql.MetaData(), sql.create_engine(f"sqlite:///{Workspace(root).log}")
    tables.reflect(source)
    (Workspace(root).data / "log.json").unlink(missing_ok=True)
    for table in tables.tables.values():
        for column in table.columns:
            column.type = column.type.as_generic()
    with source.connect() as saved, sql.create_engine(postgres_url()).begin() as database:
        schema.TABLES.drop_all(database)
        tables.create_all(database)
        for table in tables.tables.values():
            if rows := saved.execute(table.select()).mappings().all():
                database.execute(table.insert(), rows)


def perform(root, command, fatal):
    """Die at the moment numbered `fatal`. Gives the moments' kinds, and the seconds taken."""
    moments = []

    def moment(kind):
        if len(moments) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        moments.append(kind)

    def audit(event, arguments):
        if event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            moment(event)

    sys.dont_write_bytecode = True
    os.chdir(root)
    sys.addaudithook(audit)
    sql.event.listen(sql.Engine, "before_cursor_execute", lambda *_: moment("statement"))
    sql.event.listen(sql.Engine, "commit", lambda *_: moment("commit"))
    start = time.perf_counter()
    run(Workspace(root), *COMMANDS[command])
    return list(moments), time.perf_counter() - start


def state(root):
    """All that the next command finds, leftovers and stray rows included."""
    workspace = Workspace.find(root)
    finish_removals(workspace)
    log, studies = open_log(workspace), {}
    for name in study_names(workspace):
        study = open_study(workspace, name)
        study.check_images()
        answers = log.since(schema.responses, study, "real", 0)
        guesses = sorted((row.answered_at, row.episode, row.guess) for row in answers)
        studies[name] = (log.status(study).state, log.status(study).share, guesses)
    with log.snapshot() as database:
        rows = {
            name: database.scalar(sql.select(sql.func.count()).select_from(table))
            for name, table in schema.TABLES.tables.items()
            if name != "studies"
        }
        plans = sorted(database.scalars(sql.select(schema.participants.c.plan)))
    kept = sorted(
        str(path.relative_to(path.parents[1])) for path in root.glob("data/replaced/*/data/*")
    )
    out = root / "out.zip"
    return {
        "studies": studies,
        "rows": (rows, plans),
        "data sets": {
            name: len(list((workspace.datasets / name).rglob("*")))
            for name in dataset_names(workspace)
        },
        "hidden": [path.name for path in root.rglob(".*")],
        "kept": kept,
        "zip": out.exists()
        and (zipfile.ZipFile(out).testzip(), len(zipfile.ZipFile(out).namelist())),
    }


def kill_often(scratch, command, count, timed):
    template, root = scratch / ("old" if command == "migration" else "new"), scratch / "trial"
    if not template.exists():
        address = os.environ.pop("CFVQA_DATABASE_URL", "")
        assert (failure := forked(prepare, template, command)) is None, failure
        os.environ["CFVQA_DATABASE_URL"] = address

    def trial(fatal=None, kill_after=None, act=True):
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(template, root)
        if postgres_url():
            assert (failure := forked(reset_postgres, root)) is None, failure
        done = forked(perform, root, command, fatal, kill_after=kill_after) if act else None
        assert not isinstance(done, str), done
        return done, forked(state, root)

    before, ((moments, seconds), after) = trial(act=False)[1], trial()
    assert isinstance(after, dict) and (before != after or command == "migration"), after
    rng, found = random.Random(command), Counter(moments=len(moments))
    # Half of the moments are drawn from those at which something takes effect.
    decisive = [n for n, kind in enumerate(moments) if kind in ("os.rename", "commit")]
    near = sorted({n + step for n in decisive for step in (0, 1)} & set(range(len(moments))))
    chosen = rng.sample(near, min(len(near), count // 2))
    others = sorted(set(range(len(moments))) - set(chosen))
    chosen += rng.sample(others, min(len(others), count - len(chosen)))
    for fatal in range(count) if timed else chosen:
        done, left = trial(kill_after=rng.uniform(0, seconds)) if timed else trial(fatal)
        found["finished"] += done is not None
        if left in (before, after):
            found["after" if left == after else "before"] += 1
        else:
            found["otherwise"] += 1
            print(command, fatal, left, file=sys.stderr)
    return {name: found[name] for name in ("before", "after", "otherwise", "finished", "moments")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", default=list(COMMANDS))
    parser.add_argument("--moments", type=int, default=20)
    parser.add_argument("--timed", action="store_true")
    parser.add_argument("--postgres", metavar="URL", default="")
    given = parser.parse_args()
    os.environ["CFVQA_DATABASE_URL"] = given.postgres
    gc.disable()  # collecting in a fork would copy all of its memory
    with tempfile.TemporaryDirectory() as scratch:
        results = {
            command: kill_often(Path(scratch), command, given.moments, given.timed)
            for command in given.commands
        }
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
