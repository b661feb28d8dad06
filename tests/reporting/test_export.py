import csv

import duckdb
import pyarrow.parquet
import pytest
from responding import mixed_crowd

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.visits import Visits
from cfvqa_core.reporting.export import export_study
from cfvqa_core.reporting.summary import summarise, summarise_named


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """The mixed crowd, less one careful person who has withdrawn."""
    log = open_log(workspace := Workspace(tmp_path_factory.mktemp("exported")))
    study, tokens = mixed_crowd(workspace, log)
    Visits(study, log).withdraw(tokens[0])
    return LiveResults(study, log)


def csv_tables(live, folder):
    paths = export_study(live, folder / "out.csv")
    return [list(csv.DictReader(path.read_text("utf-8-sig").splitlines())) for path in paths]


def test_the_export_has_a_row_for_each_response_and_each_person_who_stayed(live, tmp_path):
    trials, people, _ = csv_tables(live, tmp_path)
    assert (len(trials), len(people)) == (26, 7)


def test_the_export_marks_those_who_are_excluded(live, tmp_path):
    _, people, _ = csv_tables(live, tmp_path)
    assert sum(row["excluded"] == "true" for row in people) == 3


def test_a_spreadsheet_runs_no_text_as_a_formula(live, tmp_path):
    trials, people, _ = csv_tables(live, tmp_path)
    assert trials[0]["question"] == "'=1+1 é"
    assert people[0]["comment"].startswith("'=")


def test_the_codebook_explains_every_column(live, tmp_path):
    trials, people, codebook = csv_tables(live, tmp_path)
    assert [row["column"] for row in codebook] == [*trials[0], *people[0]]


def test_the_exported_trials_give_the_studys_own_result(live, workspace, tmp_path):
    export_study(live, tmp_path / "out.csv")
    again = summarise_named(workspace, str(tmp_path / "out.csv"), False)
    expected = live.compute(summarise).contrasts[0].difference
    assert again.contrasts[0].difference == pytest.approx(expected)


def test_parquet_keeps_text_as_it_is(live, tmp_path):
    trials = pyarrow.parquet.read_table(export_study(live, tmp_path / "out.parquet")[0])
    assert trials["question"][0].as_py() == "=1+1 é"


def test_the_duckdb_tables_join(live, tmp_path):
    with duckdb.connect(export_study(live, tmp_path / "out.duckdb")[0]) as database:
        joined = database.sql("SELECT count(*) FROM trials JOIN participants USING (participant)")
        assert joined.fetchall() == [(26,)]
