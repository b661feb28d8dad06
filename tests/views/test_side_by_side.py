import json

import pytest
from fakes import fake_study
from responding import HEADER, add_person
from typer.testing import CliRunner

from cfvqa_core import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.cli.results import commands
from cfvqa_core.participation.log.response_log import open_log


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Runs the command on two studies of the same episodes, and one of others."""
    log = open_log(workspace := Workspace(tmp_path_factory.mktemp("beside")))
    given = {"groups": ["CG-NoExp"], "pool": 4}
    add_person(log, fake_study(workspace, log, "first", **given))
    add_person(
        log, fake_study(workspace, log, "second", languages=["de"], **given), right=lambda _: False
    )
    fake_study(workspace, log, "other", question="Why?", **given)

    def run(*arguments):
        command = ["results", *map(str, arguments), "--workspace", str(workspace.root)]
        return CliRunner().invoke(commands, command, catch_exceptions=False)

    return run


def test_each_study_has_the_results_that_it_has_alone(results):
    both = json.loads(results("first", "second", "--json").stdout)["studies"]
    for name, beside in zip(("first", "second"), both, strict=True):
        assert beside == {"study": name} | json.loads(results(name, "--json").stdout)
    assert [each["groups"][0]["normalized_accuracy"] for each in both] == [1, 0]


def test_only_what_differs_is_listed(results):
    found = json.loads(results("first", "second", "--json").stdout)
    assert found["differences"] == [
        {"what": "languages", "values": {"first": ["en"], "second": ["de"]}}
    ]


def test_it_says_whether_the_episodes_are_the_same(results):
    printed = results("first", "second", "other").stdout
    assert "first and second have the same episodes" in printed
    assert "The episodes of first and other differ" in printed


def test_a_study_cannot_be_set_beside_itself(results):
    with pytest.raises(UserError, match="named twice"):
        results("first", "first")


def test_a_files_duplicates_are_warned_of_apart_from_the_json(results, tmp_path):
    (tmp_path / "trials.csv").write_text(f"{HEADER}\na,A,1,true,true\na,A,1,true,true")
    done = results("first", tmp_path / "trials.csv", "--json")
    assert "1 row is duplicated" in done.stderr
    assert len(json.loads(done.stdout)["studies"]) == 2
