"""The shipped studies: as illustrations, and in a workspace with simulated participants."""

from cfvqa_core.base.workspace import SAMPLE, Workspace
from cfvqa_core.lifecycle.copying import copy_study
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.simulation import simulate
from cfvqa_core.study.episodes import Episode, Panel
from cfvqa_core.study.frozen import Study, read_study
from cfvqa_core.study.groups import Group, TaskName, most_telling


def shipped_study(task: TaskName) -> Study:
    return read_study(SAMPLE / "studies" / f"demo-{task}")


def telling_episode(study: Study, group: str) -> Episode:
    """The one that best shows the idea: only the max box changes a right answer, and firmly."""

    def merit(episode: Episode) -> tuple[bool, bool, float]:
        least, most = episode.examples[group]
        telling = episode.changes(most) and not episode.changes(least)
        return telling, bool(episode.original_correct), most.confidence or 0

    return max(study.episodes.pool, key=merit)


def illustration(group: Group) -> tuple[Study, tuple[Panel, ...]]:
    """Pictures like those that the group sees: its own in the demo, or a group's of the same source."""
    study = shipped_study(group.task if group.task == "answer-change" else "correctness")
    shipped = study.settings.group_table
    episode = telling_episode(study, most_telling(shipped.values()).code)
    alike = [code for code, each in shipped.items() if each.examples == group.examples]
    panels = episode.examples[alike[0]] if alike else ()
    return study, panels or (episode.original,)


def install_demo(workspace: Workspace) -> list[Study]:
    """Studies that are already there, and whether they are closed, stay as they are."""
    studies, log = [], open_log(workspace)
    for shipped in sorted((SAMPLE / "studies").iterdir()):
        if not (workspace.studies / shipped.name).exists():
            log.set_state(copy_study(workspace, read_study(shipped), shipped.name), "open")
        studies.append(open_study(workspace, shipped.name))
    return studies


def fill_demo(workspace: Workspace, studies: list[Study]) -> None:
    log = open_log(workspace)
    for study in studies:
        missing = study.settings.participants - log.people(study, "simulated")[1]
        if missing > 0:
            simulate(study, log, missing)
