"""What `cfvqa results` tells of a study or a trials file: groups, contrasts and the verdict."""

from dataclasses import dataclass, field

from cfvqa_core.analysis.comparison import compare, compare_groups
from cfvqa_core.analysis.estimates import Contrast, GroupResult, moments
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import study_rules, taking_part_now
from cfvqa_core.analysis.trials_file import TrialsFile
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
