import csv
import sys

import duckdb
import pyarrow.parquet
import pytest
from fakes import fake_study
from responding import QUESTIONS, add_person, mixed_crowd

from cfvqa_core import UserError
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.api.results import open_source
from cfvqa_core.base.csv_files import write_csv
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.visits import Visits
from cfvqa_core.views.export import export_study
from cfvqa_core.views.summary import summarise, summarise_source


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
    again = summarise_source(open_source(workspace, str(tmp_path / "out.csv"), False))
    expected = live.compute(summarise).contrasts[0].difference
    assert again.contrasts[0].difference == pytest.approx(expected)


def test_parquet_keeps_text_as_it_is(live, tmp_path):
    trials = pyarrow.parquet.read_table(export_study(live, tmp_path / "out.parquet")[0])
    assert trials["question"][0].as_py() == "=1+1 é"


def test_the_duckdb_tables_join(live, tmp_path):
    with duckdb.connect(export_study(live, tmp_path / "out.duckdb")[0]) as database:
        joined = database.sql("SELECT count(*) FROM trials JOIN participants USING (participant)")
        assert joined.fetchall() == [(26,)]


def test_the_trials_name_the_test_its_truth_and_the_models_confidence(live, tmp_path):
    first = csv_tables(live, tmp_path)[0][0]
    episode = live.study.by_id[first["episode"].removeprefix("e")]
    assert (first["test_image"], first["test_image_file"]) == (
        episode.test.source,
        episode.test.image,
    )
    assert (first["true_answer"], float(first["model_confidence"])) == (
        "red",
        episode.test.confidence,
    )


def test_trials_fetched_a_few_people_at_a_time_are_the_same(live, tmp_path, monkeypatch):
    at_once = csv_tables(live, tmp_path)[0]
    monkeypatch.setattr("cfvqa_core.views.export.TRIALS_AT_ONCE", 8)
    assert csv_tables(live, tmp_path)[0] == at_once


@pytest.fixture
def asking(workspace):
    log = open_log(workspace)
    return fake_study(workspace, log, pool=2, questions=QUESTIONS, confidence=True), log


def test_each_question_is_a_column_that_the_codebook_words(asking, tmp_path):
    study, log = asking
    add_person(log, study, replies={"role": "Legal", "trust": "4"}, language="de")
    _, (person,), codebook = csv_tables(LiveResults(study, log), tmp_path)
    assert [person[name] for name in ("language", "role", "trust", "why")] == [
        "de",
        "Legal",
        "4",
        "",
    ]
    assert "What is your role?" in codebook[-3]["meaning"]


def test_the_trials_hold_the_persons_confidence(asking, tmp_path):
    study, log = asking
    add_person(log, study, sure=lambda episode: 3 if episode.outcome else 1)
    assert [row["confidence"] for row in csv_tables(LiveResults(study, log), tmp_path)[0]] == [
        "3",
        "1",
    ]


def test_someone_excluded_by_hand_is_marked_with_the_reason(asking, tmp_path):
    study, log = asking
    log.exclude(study, add_person(log, study), "Built it")
    trials, (person,), _ = csv_tables(LiveResults(study, log), tmp_path)
    assert (trials[0]["excluded"], person["excluded_because"]) == ("true", "Built it")


def test_a_study_with_no_responses_exports_the_header_alone(asking, tmp_path):
    trials, people, _ = export_study(LiveResults(*asking), tmp_path / "out.csv")
    (header,) = trials.read_text().splitlines()
    assert header.startswith("participant,group,episode,")
    assert people.read_text().endswith(",role,trust,why\n")


def test_an_empty_study_exports_empty_tables_in_the_other_formats(asking, tmp_path):
    live = LiveResults(*asking)
    assert len(pyarrow.parquet.read_table(export_study(live, tmp_path / "out.parquet")[0])) == 0
    with duckdb.connect(export_study(live, tmp_path / "out.duckdb")[0]) as database:
        assert database.sql("SELECT count(role) FROM participants").fetchall() == [(0,)]


@pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files")
def test_a_disk_that_fills_during_a_duckdb_export_is_explained(workspace, tmp_path):
    import resource

    study = fake_study(workspace, log := open_log(workspace), pool=2)
    live, limits = LiveResults(study, log), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, limits[1]))
    try:
        with pytest.raises(UserError, match=r"x\.duckdb could not be written"):
            export_study(live, tmp_path / "out" / "x.duckdb")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not (tmp_path / "out").exists()


def test_nothing_is_in_the_users_folder_while_an_export_is_written(
    workspace, tmp_path, monkeypatch
):
    study = fake_study(workspace, log := open_log(workspace), pool=2)
    (folder := tmp_path / "out").mkdir()
    seen = []

    def watched(rows, path):
        write_csv(rows, path)
        seen.append(list(folder.iterdir()))

    monkeypatch.setattr("cfvqa_core.views.export.write_csv", watched)
    written = export_study(LiveResults(study, log), folder / "x.csv")
    assert seen == [[], [], []] and set(folder.iterdir()) == set(written)
