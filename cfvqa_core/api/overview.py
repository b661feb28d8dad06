"""How far a workspace has come, from data to results. What ships with cfvqa does not count."""

from dataclasses import dataclass

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace, demo_names
from cfvqa_core.datasets.dataset import dataset_names
from cfvqa_core.evaluation.store import own_folder, report_names
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.frozen import study_names


@dataclass(frozen=True)
class Overview:
    datasets: int
    reports: int
    studies: int
    finished: int
    """Real people, in all of those studies."""

    @property
    def next_step(self) -> int:
        """0 to add photos, 1 to test a model and 2 to run a study: that after the furthest reached."""
        return 2 if self.studies or self.reports else 1 if self.datasets else 0


def overview(workspace: Workspace) -> Overview:
    studies = [name for name in study_names(workspace) if name not in demo_names()]
    return Overview(
        datasets=sum(name != "sample" for name in dataset_names(workspace)),
        reports=sum(own_folder(workspace, name).exists() for name in report_names(workspace)),
        studies=len(studies),
        finished=sum(_finished(workspace, name) for name in studies),
    )


def _finished(workspace: Workspace, name: str) -> int:
    try:
        _, finished = open_log(workspace).people(open_study(workspace, name))
    except UserError:  # the Studies page says what is wrong with it
        return 0
    return finished
