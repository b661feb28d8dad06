"""Keep episodes out that were dropped in review, when their study is built again."""

from collections.abc import Iterable

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.identity import find_study


def dropped_from(workspace: Workspace, names: Iterable[str], dataset: str, task: str) -> list[str]:
    """The ids dropped in any of the studies of these names that have this data set and task."""
    found = (find_study(workspace, name) for name in dict.fromkeys(names))
    alike = [
        study.settings
        for study in found
        if study and (study.settings.dataset, study.settings.task) == (dataset, task)
    ]
    return list(dict.fromkeys(episode for settings in alike for episode in settings.dropped))
