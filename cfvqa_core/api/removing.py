"""Remove a study, with its responses and links."""

from dataclasses import dataclass
from pathlib import Path

from cfvqa_core.api.holdings import Holdings, holdings
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.formats import NewerFormat
from cfvqa_core.base.workspace import Workspace, is_name
from cfvqa_core.participation.log.identity import (
    erase_study,
    find_study,
    finish_removals,
    no_such_study,
)
from cfvqa_core.participation.log.response_log import open_log, postgres_url
from cfvqa_core.study.frozen import stored_key, study_names


@dataclass(frozen=True)
class Removal:
    name: str
    keys: tuple[str, ...]
    """Those whose responses are erased."""
    lost: Holdings

    @property
    def sentence(self) -> str:
        lost = self.lost
        parts = ["its episodes and images"]
        if lost.people:
            parts.append(lost.in_words)
        if lost.simulated:
            parts.append("its simulated responses")
        parts.append("both of its links" if lost.shared else "its link")
        warning = " It is open, and anyone taking part now is stopped." if lost.open else ""
        return (
            f"Removing {self.name} erases {', '.join(parts[:-1])}, and {parts[-1]}.{warning} "
            "This cannot be undone, except from a backup."
        )


def plan_removal(workspace: Workspace, name: str) -> Removal:
    """Also for a study that is damaged, or whose folder was deleted by hand."""
    finish_removals(workspace)
    may_be_known = postgres_url() or workspace.log.exists() or name in study_names(workspace)
    keys = _keys_of(workspace, name) if is_name(name) and may_be_known else []
    if not keys and name not in study_names(workspace):
        raise no_such_study(workspace, name)
    return Removal(name, tuple(keys), holdings(open_log(workspace), keys))


def remove_study(workspace: Workspace, removal: Removal) -> None:
    if plan_removal(workspace, removal.name).keys != removal.keys:
        raise UserError(f"{removal.name} was built again meanwhile, so nothing was removed.")
    erase_study(workspace, removal.name, removal.keys)


def _keys_of(workspace: Workspace, name: str) -> list[str]:
    try:
        if study := find_study(workspace, name):
            return [study.key]
    except NewerFormat:
        raise
    except UserError:
        pass
    log, own = open_log(workspace), _key_in(workspace.studies / name)
    if own and log.folder_of(own) == name:
        return [own]
    if own:
        candidates = [own]
    elif isinstance(log.where, Path):
        candidates = log.keys_in(name)
    else:  # in a shared database, a folder of this name may be another workspace's
        candidates = []
    others = [workspace.studies / other for other in study_names(workspace) if other != name]
    held_elsewhere = set(map(_key_in, others))
    return [key for key in candidates if key not in held_elsewhere]


def _key_in(folder: Path) -> str | None:
    try:
        return stored_key(folder)
    except UserError:
        return None
