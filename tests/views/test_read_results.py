import pytest
from fakes import fake_study
from responding import HEADER, add_person

from cfvqa_core.api.results import read_results
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.simulation import simulate


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    log = open_log(workspace := Workspace(tmp_path_factory.mktemp("notebook")))
    study = fake_study(workspace, log, groups=["CG-NoExp", "CF-Grad"], pool=4)
    add_person(log, study, "CG-NoExp", lambda episode: episode.outcome)
    add_person(log, study, "CF-Grad")
    simulate(study, log, 3)
    return workspace.root


@pytest.fixture(scope="module")
def results(folder):
    return read_results("fake", workspace=folder)


def test_the_tables_are_data_frames(results):
    assert results.groups.normalized_accuracy.tolist() == [0.5, 1]
    assert results.contrasts.difference.tolist() == [0.5]
    assert len(results.trials.merge(results.participants, on="participant")) == 8


def test_the_charts_are_altair_charts_with_their_data(results):
    assert results.chart.data["value"].tolist() == [0.5, 1]
    assert results.charts["Learning as the study goes on"].to_dict()["layer"]


def test_a_notebook_shows_the_verdict_and_a_chart(results):
    html = results._repr_html_()
    assert "50.0 points better" in html and "image/svg+xml" in html


def test_simulated_results_are_apart_and_marked(folder):
    rehearsal = read_results("fake", workspace=folder, simulated=True)
    assert rehearsal.participants.simulated.tolist() == [True] * 3
    assert "Simulated responses" in rehearsal._repr_html_()
    assert rehearsal.chart.title.endswith("(simulated)")


def test_a_trials_file_reads_too(folder, tmp_path):
    (tmp_path / "trials.csv").write_text(f"{HEADER}\na,A,1,true,true\na,A,2,false,true")
    results = read_results(tmp_path / "trials.csv", workspace=folder)
    assert (results.groups.normalized_accuracy.tolist(), len(results.trials)) == ([0.5], 2)
    assert "image/svg+xml" in results._repr_html_()
