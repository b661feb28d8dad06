"""Which study a build becomes. One that is open or has responses is never replaced."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from cfvqa_core.api.copying import is_taken, numbered_names
from cfvqa_core.api.revising import needs_building
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.identity import find_study, finish_removals
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.settings import Settings

Action = Literal["new", "unchanged", "replaced", "copied"]


@dataclass(frozen=True)
class Destination:
    action: Action
    name: str
    """The study that results, which is a numbered copy if `existing` is in use."""
    existing: Study | None
    """The study that has the name that was asked for."""


@dataclass(frozen=True)
class Forecast:
    action: Action
    name: str
    keeps_episodes: bool
    """Only settings that need no model changed, so `revise_draft` or `copy_study` can do it at once."""
    sentence: str


def destination(workspace: Workspace, name: str, is_same: Callable[[Study], bool]) -> Destination:
    finish_removals(workspace)
    if not (existing := find_study(workspace, name)):
        return Destination("new", name, None)
    if is_same(existing):
        return Destination("unchanged", name, existing)
    if not open_log(workspace).is_in_use(existing):
        return Destination("replaced", name, existing)
    for other in numbered_names(name):
        if not is_taken(workspace, other):
            break
        if (copy := _readable(workspace, other)) and is_same(copy):
            return Destination("unchanged", other, existing)
    return Destination("copied", other, existing)


def forecast(workspace: Workspace, settings: Settings) -> Forecast:
    """What building these settings would do, as far as can be told without asking the model."""
    found = destination(workspace, settings.name, lambda study: has_settings(study, settings))
    keeps_episodes = False
    if found.existing and found.action != "unchanged":
        keeps_episodes = not needs_building(found.existing, settings)
    sentence = _will_happen(workspace, found, settings.name)
    if keeps_episodes:
        sentence += " The episodes stay the same."
    return Forecast(found.action, found.name, keeps_episodes, sentence)


def has_settings(study: Study, settings: Settings) -> bool:
    """Apart from the name."""
    return study.settings.chosen() == settings.chosen() | {"name": study.name}


def _will_happen(workspace: Workspace, found: Destination, asked: str) -> str:
    match found.action:
        case "new":
            return f"This makes a new draft, {asked}."
        case "replaced":
            return (
                f"This replaces the draft {asked}. Its links keep working, and any simulated "
                "responses are erased."
            )
        case "copied":
            return (
                f"{asked} is open or has responses, so it stays as it is. "
                f"This makes a new draft, {found.name}."
            )
    in_use = found.existing and open_log(workspace).is_in_use(found.existing)
    otherwise = "a new draft is made beside it" if in_use else "the draft is replaced"
    return (
        f"{found.name} has these settings already, and stays as it is. Only if the model or the data "
        f"now give other episodes, {otherwise}."
    )


def _readable(workspace: Workspace, name: str) -> Study | None:
    """Damage to an earlier copy does not stand in the way of another."""
    try:
        return find_study(workspace, name)
    except UserError:
        return None
