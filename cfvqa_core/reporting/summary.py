"""The first screen: groups, contrasts, progress, and the verdict on the declared contrast."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from cfvqa_core.analysis.estimates import (
    Contrast,
    GroupResult,
    Moments,
    contrast,
    group_result,
    holm,
    moments,
)
from cfvqa_core.analysis.live import LiveResults, Rules, included_trials
from cfvqa_core.analysis.trials_file import read_trials
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.readers import tables
from cfvqa_core.participation.assignment import is_filled
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.reporting import wording
from cfvqa_core.study.frozen import find_study, open_study
from cfvqa_core.study.groups import controls, default_contrast

Outcome = Literal["too early", "inconclusive", "better", "worse"]


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    stopped_early: bool
    title: str
    sentence: str
    finished: int
    planned: int


@dataclass(frozen=True)
class Summary:
    groups: list[GroupResult]
    contrasts: list[Contrast]
    simulated: bool
    verdict: Verdict | None = None


def declared_rules(live: LiveResults) -> Rules:
    return frozenset(live.study.settings.exclude)


def compare(
    groups: dict[str, Moments], codes: list[str], main: tuple[str, str] | None, simulated: bool
) -> Summary:
    """The main contrast, then each group against each control, with Holm's correction over all."""
    pairs, done = [main] if main else [], []
    for control in sorted(controls(codes), key=codes.index):
        done.append(control)
        pairs += [
            (code, control)
            for code in codes
            if code not in done and not {(code, control), (control, code)} & set(pairs)
        ]
    contrasts = holm([contrast(groups, *pair) for pair in pairs])
    return Summary([group_result(groups, code) for code in codes], contrasts, simulated)


def filtered(live: LiveResults, rules: Rules) -> Summary:
    """The results under a viewer's exclusion rules."""
    groups = moments(live.database, included_trials(rules)).get(0, {})
    settings = live.study.settings
    return compare(groups, settings.groups, settings.main_contrast, live.simulated)


def summarise(live: LiveResults) -> Summary:
    """The results under the rules declared before launch, with the verdict."""
    summary, study = live.shared(filtered, declared_rules(live)), live.study
    query = "SELECT arm, count(finished_at) FROM people GROUP BY arm"
    finished: dict[str, int] = dict(live.database.execute(query).fetchall())
    complete = is_filled(study.settings, finished)
    stopped = not complete and live.status.state == "closed"
    main = summary.contrasts[0] if summary.contrasts else None
    outcome: Outcome = "inconclusive" if complete or stopped else "too early"
    if outcome != "too early" and main and main.p is not None and main.p < 0.05:
        outcome = "better" if (main.difference or 0) > 0 else "worse"
    title = {"better": "A clear gain", "worse": "A clear loss"}.get(outcome, outcome.capitalize())
    title += " (stopped early)" * stopped
    sentence = _sentence(
        main, study.labels, outcome, "simulated people" if live.simulated else "people"
    )
    verdict = Verdict(
        outcome, stopped, title, sentence, sum(finished.values()), study.settings.participants
    )
    return replace(summary, verdict=verdict)


def _sentence(main: Contrast | None, labels: dict[str, str], outcome: Outcome, people: str) -> str:
    if not main:
        return "This study has one group, so there is nothing to compare."
    group, against = labels[main.group].lower(), labels[main.against].lower()
    if main.difference is None:
        return f"There are not yet enough responses to compare {group} with {against}."
    who = f"So far, {people}" if outcome == "too early" else people.capitalize()
    change = (
        f"{abs(main.difference) * 100:.1f} points {'better' if main.difference >= 0 else 'worse'}"
    )
    sure = (
        f"95% interval {wording.point_interval(main.low, main.high)}"
        if main.low is not None
        else "too few people for an interval"
    )
    chance = ", which could be chance" if outcome == "inconclusive" else ""
    return f"{who} predicted the model {change} with {group} than with {against} ({sure}){chance}."


def summarise_named(workspace: Workspace, name: str, simulated: bool) -> Summary:
    """`name` is a study, or a trials file."""
    path = Path(name)
    if find_study(workspace, name) or not (
        path.is_file() or path.suffix.lower() in tables.SUFFIXES
    ):
        return LiveResults(open_study(workspace, name), open_log(workspace), simulated).compute(
            summarise
        )
    if path.suffix.lower() in (".parquet", ".duckdb"):
        raise UserError(
            f"{path.name} is for other tools. Give the study's name, or its export as CSV."
        )
    database, codes, marked = read_trials(path)
    groups = moments(database, "SELECT *, 0 AS split FROM trials")[0]
    return compare(groups, codes, default_contrast(codes), marked or simulated)
