"""What `cfvqa results` tells of a study or a trials file: groups, contrasts and the verdict."""

from dataclasses import dataclass, field
from pathlib import Path

from cfvqa_core.analysis.comparison import compare, compare_groups
from cfvqa_core.analysis.estimates import Contrast, GroupResult, moments
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import study_rules, taking_part_now
from cfvqa_core.analysis.trials_file import TrialsFile, read_trials
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.readers import tables
from cfvqa_core.participation.log.identity import find_study, open_study
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.groups import default_contrast
from cfvqa_core.views.verdict import HandExclusions, Verdict, hand_exclusions, verdict
from cfvqa_core.views.wording import count_of

Source = LiveResults | TrialsFile


@dataclass(frozen=True)
class Summary:
    groups: list[GroupResult]
    contrasts: list[Contrast]
    simulated: bool
    verdict: Verdict | None = None
    excluded_by_hand: HandExclusions | None = None
    taking_part_now: int = 0
    references: dict[str, float | None] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def summarise(live: LiveResults) -> Summary:
    """The results under the study's own exclusions, with the verdict."""
    rules = study_rules(live)
    found = live.shared(compare_groups, rules)
    return Summary(
        found.groups,
        found.contrasts,
        live.simulated,
        verdict(live, rules),
        hand_exclusions(live),
        taking_part_now(live),
        live.study.manifest.references,
    )


def open_source(workspace: Workspace, name: str, simulated: bool) -> Source:
    """`name` is a study, or a trials file."""
    path = Path(name)
    looks_like_a_file = path.is_file() or path.suffix.lower() in tables.SUFFIXES
    if not looks_like_a_file or find_study(workspace, name):
        return LiveResults(open_study(workspace, name), open_log(workspace), simulated)
    if path.suffix.lower() == ".duckdb":
        raise UserError(
            f"{path.name} is for other tools. Give the study's name, or its export as CSV."
        )
    return read_trials(path, simulated)


def summarise_source(source: Source) -> Summary:
    if isinstance(source, LiveResults):
        return source.shared(summarise)
    groups = moments(source.database, "SELECT *, 0 AS split FROM trials")[0]
    found = compare(groups, source.groups, default_contrast(source.groups))
    return Summary(found.groups, found.contrasts, source.simulated, warnings=_warnings(source))


def _warnings(file: TrialsFile) -> list[str]:
    warnings = []
    if file.repeats:
        again, first = file.repeats[0]
        warnings.append(
            f"{count_of(len(file.repeats), 'row is', 'rows are')} duplicated, with the participant, "
            f"group and episode of an earlier row: {again} repeats {first}. Only the first response "
            "counts. To count a second showing, give it an episode id of its own."
        )
    if file.respellings:
        other, first = file.respellings[0]
        warnings.append(
            f"{count_of(len(file.respellings), 'id differs', 'ids differ')} from another only in "
            f"letter case: {other!r} was read as {first!r}. If they are two, rename one."
        )
    return warnings
