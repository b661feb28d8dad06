"""A small study with responses, and commands run in this process."""

import json

from fakes import fake_study
from typer.testing import CliRunner
from visiting import take

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.cli import app
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.visits import Visits

SMALL = {"pool": 4, "groups": ["CG-NoExp", "CG-RandIQ"]}
COMMENT = "I am Ann Example"


def make_pilot(workspace, name="pilot", **given):
    """It is open and shared, and three people have finished it with a comment."""
    log = open_log(workspace)
    study = fake_study(workspace, log, name, **SMALL | given)
    visits = Visits(study, log)
    for number in range(3):
        link = {"PROLIFIC_PID": f"outside-id-{number}"}
        token, _ = take(visits, lambda screen, n=number: screen["turn"] > 2 + n, link=link)
        visits.comment(token, COMMENT)
    log.share(study)
    return study


def run(workspace, *arguments):
    """The JSON that a command prints. Its UserError is raised."""
    given = [*map(str, arguments), "--workspace", str(workspace.root), "--json"]
    done = CliRunner().invoke(app, given, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def responses(study):
    return open_log(study.workspace).since(schema.responses, study, "real", 0)


def all_bytes(folder):
    """The log is closed first, since closing any handle on a file drops SQLite's locks on it."""
    open_log(Workspace(folder)).close()
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
