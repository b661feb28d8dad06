import pytest
from fakes import fake_study
from responding import add_person, mixed_crowd

from cfvqa_core.analysis.comparison import compare_groups
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.views.summary import summarise


def analysed(live, rules):
    return sum(
        group.participants for group in live.compute(compare_groups, frozenset(rules)).groups
    )


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    log = open_log(workspace := Workspace(tmp_path_factory.mktemp("crowd")))
    return LiveResults(mixed_crowd(workspace, log)[0], log)


def test_with_no_rule_every_real_person_counts(crowd):
    assert analysed(crowd, []) == 8


@pytest.mark.parametrize("rule", ["unfinished", "failed-check", "too-fast"])
def test_each_rule_leaves_out_its_own_person(crowd, rule):
    assert analysed(crowd, [rule]) == 7


def test_the_summary_applies_every_declared_rule(crowd):
    assert sum(group.participants for group in crowd.compute(summarise).groups) == 5


def test_failing_the_check_of_understanding_excludes_only_where_declared(workspace):
    study = fake_study(workspace, log := open_log(workspace), pool=2, understanding_check=True)
    add_person(log, study)
    add_person(log, study, failed_understanding=1)
    live = LiveResults(study, log)
    assert analysed(live, study.settings.exclude) == 2
    assert analysed(live, ["failed-understanding"]) == 1
