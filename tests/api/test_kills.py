import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="The commands run in forks")
COMMANDS = ["copy", "remove", "data remove", "pack", "unpack", "backup", "restore", "migration"]


def kill(*arguments):
    script = Path(__file__).with_name("killing.py")
    return json.loads(subprocess.check_output([sys.executable, script, *arguments]))


@pytest.fixture(scope="module")
def outcomes():
    return kill("--moments", "6")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_killed_command_leaves_the_workspace_as_before_or_as_after(outcomes, command):
    found = outcomes[command]
    assert (found["otherwise"], found["finished"]) == (0, 0)
    assert found["before"] + found["after"] == 6


def test_a_migration_of_postgres_can_be_killed(postgres):
    found = kill("migration", "--moments", "6", "--postgres", os.environ["CFVQA_DATABASE_URL"])
    assert [found["migration"][key] for key in ("after", "otherwise", "finished")] == [6, 0, 0]
