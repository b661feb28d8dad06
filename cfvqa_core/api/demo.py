"""The shipped studies: as illustrations, and in a workspace with simulated participants."""

import threading

from cfvqa_core.api.studies import copy_study
from cfvqa_core.authoring.examples import source_of
from cfvqa_core.base.workspace import SAMPLE, Workspace
from cfvqa_core.participation.log.identity import find_study
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.simulation import simulate
from cfvqa_core.study.episodes import Episode, Panel
from cfvqa_core.study.frozen import Study, read_study
from cfvqa_core.study.groups import Group, TaskName, most_telling


def shipped_study(task: TaskName) -> Study:
    """The demo of that task or, for a task that has none, the first."""
    folder = SAMPLE / "studies" / f"demo-{task}"
    return read_study(folder if folder.exists() else SAMPLE / "studies" / "demo-correctness")


def example_study() -> Study:
    """One episode that shows the idea, for one group."""
    return read_study(SAMPLE / "example")


def _telling_episode(study: Study) -> tuple[Episode, str]:
    """The episode and group that best show the idea: only the max edit changes a right answer."""
    group = most_telling(study.settings.group_table.values()).code

    def merit(episode: Episode) -> tuple[bool, bool, int]:
        least, most = pair = episode.examples[group]
        telling = episode.changes(most) and not episode.changes(least)
        named = sum(bool(panel.edit and panel.edit.labels) for panel in pair)
        return telling, bool(episode.original_correct), named

    return max(study.episodes.pool, key=merit), group


def illustration(group: Group) -> tuple[Study, tuple[Panel, ...]]:
    """Pictures like those that the group sees: from the demo's nearest group."""
    study = shipped_study(group.task)
    shipped = study.settings.group_table
    episode, edits = _telling_episode(study)
    alike = [code for code, each in shipped.items() if each.examples == group.examples]
    if source_of(group).inpaints:
        alike.append(edits)
    panels = episode.examples[alike[0]] if alike else ()
    return study, panels or (episode.original,)


def install_demo(workspace: Workspace) -> threading.Thread:
    """Add the demo studies, open. Their simulated people arrive in the thread that is returned.

    One that is there already stays as it is, and one that was removed stays removed.
    """
    studies, log = [], open_log(workspace)
    for shipped in sorted((SAMPLE / "studies").iterdir()):
        if not (workspace.studies / shipped.name).exists() and shipped.name not in log.marks():
            log.set_state(copy_study(workspace, read_study(shipped), shipped.name), "open")
        if study := find_study(workspace, shipped.name):
            studies.append(study)

    def fill() -> None:
        for study in studies:
            missing = study.settings.participants - log.people(study, "simulated")[1]
            if missing > 0 and study.folder.exists():
                simulate(study, log, missing)

    filling = threading.Thread(target=fill, daemon=True)
    filling.start()
    return filling
