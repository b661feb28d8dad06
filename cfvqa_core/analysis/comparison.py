"""Each group's accuracy, and the contrasts between groups."""

from dataclasses import dataclass

from cfvqa_core.analysis.estimates import (
    Contrast,
    GroupResult,
    Moments,
    contrast,
    group_result,
    holm,
    moments,
)
from cfvqa_core.analysis.exclusions import Rules, included_trials
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.study.groups import controls

Pair = tuple[str, str]


@dataclass(frozen=True)
class Comparison:
    groups: list[GroupResult]
    contrasts: list[Contrast]
    """The main contrast first, with Holm's correction over all."""


def compare(groups: dict[str, Moments], codes: list[str], main: Pair | None) -> Comparison:
    contrasts = [contrast(groups, *pair) for pair in _pairs(codes, main)]
    return Comparison([group_result(groups, code) for code in codes], holm(contrasts))


def compare_groups(live: LiveResults, rules: Rules) -> Comparison:
    groups = moments(live.database, included_trials(rules)).get(0, {})
    settings = live.study.settings
    return compare(groups, settings.groups, settings.main_contrast)


def _pairs(codes: list[str], main: Pair | None) -> list[Pair]:
    """The main contrast, then each group against each control, and no two groups twice."""
    pairs = [main] if main else []
    for control in sorted(controls(codes), key=codes.index):
        for code in codes:
            already = (code, control) in pairs or (control, code) in pairs
            if code != control and not already:
                pairs.append((code, control))
    return pairs
