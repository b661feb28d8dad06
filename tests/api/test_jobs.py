import pytest
from blocks import BASE
from fakes import block_table, fake_study
from harness import wait_until

from cfvqa_core import UserError
from cfvqa_core.api import jobs
from cfvqa_core.api.data import add_dataset, describe_loss, remove_dataset
from cfvqa_core.api.studies import plan_removal, remove_study
from cfvqa_core.base.progress import silent
from cfvqa_core.jobs.builds import start_build
from cfvqa_core.jobs.runner import WORK
from cfvqa_core.models.vqa.meter import Budget
from cfvqa_core.study.frozen import study_names
from cfvqa_core.study.settings import parse_settings


def test_a_build_can_be_cancelled(workspace):
    start_build(
        workspace, parse_settings({"name": "long", "dataset": "sample", "groups": ["CG-NoExp"]})
    )
    jobs.cancel(workspace, *jobs.list_jobs(workspace))
    assert jobs.list_jobs(workspace)[0].stopping
    wait_until(lambda: jobs.list_jobs(workspace)[0].state != "running")
    assert jobs.list_jobs(workspace)[0].state == "cancelled" and not study_names(workspace)


def test_removing_a_study_takes_its_build_away(workspace):
    study = fake_study(workspace, pool=2)
    jobs.save(workspace, job := jobs.Job("1", "Building", "build", study.settings.model_dump()))
    remove_study(workspace, plan_removal(workspace, study.name))
    assert jobs.is_cancelled(workspace, job) and not jobs.list_jobs(workspace)


def test_removing_a_copy_takes_away_the_notice_that_it_is_ready(workspace):
    asked = fake_study(workspace, name="pilot", pool=2).settings.model_dump()
    fake_study(workspace, name="pilot-2", pool=2)
    jobs.save(workspace, jobs.Job("1", "Building", "build", asked, "done", made="pilot-2"))
    remove_study(workspace, plan_removal(workspace, "pilot-2"))
    assert not jobs.list_jobs(workspace)


@pytest.mark.parametrize(("removed", "left"), [("mine", 0), ("mine-pairs", 0), ("other", 1)])
def test_removing_a_data_set_takes_away_the_notices_about_it(workspace, tmp_path, removed, left):
    add_dataset(workspace, removed, block_table(tmp_path / "in", images=1))
    given = {"dataset": "mine", "name": "mine-pairs"}
    jobs.save(workspace, jobs.Job("1", "Making", "pairs", given, "done", made="mine-pairs"))
    assert "its 3 questions and its copy of 1 image." in describe_loss(workspace, removed)
    remove_dataset(workspace, removed)
    assert len(jobs.list_jobs(workspace)) == left


def test_two_jobs_cannot_make_one_data_set(workspace):
    jobs.save(workspace, jobs.Job("1", "Fetching mine", "get", {"name": "mine"}))
    with pytest.raises(UserError, match="Fetching mine is already under way"):
        jobs.start(workspace, jobs.Job("2", "Adding mine", "add", {"name": "mine"}))
    jobs.refuse_twice(workspace, jobs.Job("3", "Building mine", "build", {"name": "mine"}))


@pytest.mark.parametrize("kind", ["build", "evaluate"])
def test_a_job_that_starts_again_asks_its_model_anew(blocks, same_workers, monkeypatch, kind):
    model = "fakes:block_model@1"
    given = {
        "build": BASE | {"model": model, "groups": ["CG-NoExp"]},
        "evaluate": {
            "name": "r",
            "request": {"dataset": "blocks", "models": [model], "questions": 3},
        },
    }[kind]
    sent, asks = [], []
    monkeypatch.setattr(Budget, "spend", lambda _, count: sent.append(count))
    for fresh in (False, False, True):
        sent.clear()
        WORK[kind](blocks, jobs.Job("1", "Working", kind, given, fresh=fresh), silent)
        asks.append(any(sent))
    assert asks == [True, False, True]
