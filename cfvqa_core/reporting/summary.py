"""What `cfvqa results` tells of a study or a trials file: groups, contrasts and the verdict."""

from dataclasses import dataclass
from pathlib import Path

from cfvqa_core.analysis.comparison import compare, compare_groups
from cfvqa_core.analysis.estimates import Contrast, GroupResult, moments
from cfvqa_core.analysis.exclusions import declared_rules
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.trials_file import read_trials
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.readers import tables
from cfvqa_core.participation.log.identity import find_study, open_study
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.reporting.verdict import Verdict, verdict
from cfvqa_core.study.groups import default_contrast


@dataclass(frozen=True)
class Summary:
    groups: list[GroupResult]
    contrasts: list[Contrast]
    simulated: bool
    verdict: Verdict | None = None


def summarise(live: LiveResults) -> Summary:
    """The results under the rules declared before launch, with the verdict."""
    rules = declared_rules(live)
    found = live.shared(compare_groups, rules)
    return Summary(found.groups, found.contrasts, live.simulated, verdict(live, rules))


def summarise_named(workspace: Workspace, name: str, simulated: bool) -> Summary:
    """`name` is a study, or a trials file."""
    path = Path(name)
    looks_like_a_file = path.is_file() or path.suffix.lower() in tables.SUFFIXES
    if looks_like_a_file and not find_study(workspace, name):
        return _summarise_file(path, simulated)
    live = LiveResults(open_study(workspace, name), open_log(workspace), simulated)
    return live.compute(summarise)


def _summarise_file(path: Path, simulated: bool) -> Summary:
    if path.suffix.lower() in (".parquet", ".duckdb"):
        raise UserError(
            f"{path.name} is for other tools. Give the study's name, or its export as CSV."
        )
    database, codes, marked = read_trials(path)
    groups = moments(database, "SELECT *, 0 AS split FROM trials")[0]
    found = compare(groups, codes, default_contrast(codes))
    return Summary(found.groups, found.contrasts, marked or simulated)
