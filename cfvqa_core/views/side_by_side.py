"""Several studies beside each other, and what differs between them. They are never pooled."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.hashes import digest
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.groups import GROUPS, group_label
from cfvqa_core.views import charts
from cfvqa_core.views.study_report.figures import ACCURACY, ResultFigure, accuracy_dot
from cfvqa_core.views.study_report.sections import tests_of
from cfvqa_core.views.summary import Source, Summary, summarise_source
from cfvqa_core.views.wording import DASH, count_of, percent, shortened

NOT_POOLED = (
    "Each study is analysed on its own. People were not assigned to studies at random, so a gap "
    "between two studies may come from who took part."
)


@dataclass(frozen=True)
class Difference:
    what: str
    values: dict[str, object]
    """By study."""


@dataclass(frozen=True)
class SideBySide:
    summaries: dict[str, Summary]
    differences: list[Difference]
    notes: list[str]
    labels: dict[str, str]
    """For the groups of all the studies."""


def side_by_side(sources: Mapping[str, Source]) -> SideBySide:
    summaries = {name: summarise_source(source) for name, source in sources.items()}
    studies = {name: each.study for name, each in sources.items() if isinstance(each, LiveResults)}
    labels = {
        each.group: group_label(each.group) for one in summaries.values() for each in one.groups
    }
    for study in studies.values():
        labels |= study.labels
    notes = [_shared_tests(*pair) for pair in combinations(studies.values(), 2)]
    notes += [
        f"{name} is a file of trials, so its settings are not known."
        for name in sources
        if name not in studies
    ]
    return SideBySide(summaries, _differences(studies), notes, labels)


def accuracy_rows(found: SideBySide) -> list[dict[str, str]]:
    rows = {code: {"Group": code} | dict.fromkeys(found.summaries, DASH) for code in found.labels}
    for name, summary in found.summaries.items():
        for result in summary.groups:
            rows[result.group][name] = percent(result.normalized_accuracy)
    return list(rows.values())


def difference_rows(found: SideBySide) -> list[dict[str, str]]:
    return [
        {"What differs": each.what}
        | {name: _in_a_cell(value) for name, value in each.values.items()}
        for each in found.differences
    ]


def figures(found: SideBySide) -> list[ResultFigure]:
    names = {code: f"{label}\n{code}" for code, label in found.labels.items()}
    rows, verdicts = [], []
    for study, summary in found.summaries.items():
        for result in summary.groups:
            rows += accuracy_dot(result, names[result.group], series=study)
        if verdict := summary.verdict:
            by_hand = f" {summary.excluded_by_hand.sentence}" if summary.excluded_by_hand else ""
            said = f"{verdict.title}. {verdict.sentence}{by_hand}"
            verdicts.append({"Study": study, "People": verdict.headcount, "Verdict": said})
    controls_first = sorted(names, key=lambda code: not (code in GROUPS and GROUPS[code].control))
    labels = tuple(names[code] for code in controls_first)
    chart = charts.intervals(labels, ACCURACY, ".1%", 0.5, tuple(found.summaries))
    same = "Their settings and models are the same."
    return [
        ResultFigure(
            "How well each group predicts the model, in each study", NOT_POOLED, chart.of(rows)
        ),
        ResultFigure("Verdicts", table=verdicts),
        ResultFigure(
            "What differs", " ".join(found.notes), table=difference_rows(found), when_empty=same
        ),
    ]


def _differences(studies: Mapping[str, Study]) -> list[Difference]:
    facts = {name: _facts(study) for name, study in studies.items()}
    differences = []
    for what in next(iter(facts.values()), ()):
        values = {name: own[what] for name, own in facts.items()}
        first, *others = values.values()
        if any(other != first for other in others):
            differences.append(Difference(what, values))
    return differences


def _facts(study: Study) -> dict[str, object]:
    """The settings, and what a setting such as "auto" or a model's name turned out to mean."""
    manifest = study.manifest
    inpainter, segmenter = manifest.inpainter or {}, manifest.segmenter or {}
    cards = manifest.lesson.cards if manifest.lesson else ()
    return study.settings.model_dump(mode="json", exclude={"name"}) | {
        "model's revision": manifest.model["revision"],
        "precision used": manifest.model.get("precision", "exact"),
        "inpainter used": inpainter.get("label"),
        "inpainter's revision": inpainter.get("revision"),
        "outliner's revision": segmenter.get("outliner_revision"),
        "detector's revision": segmenter.get("detector_revision"),
        "attention used": manifest.attention,
        "lesson": f"{count_of(len(cards), 'card')} ({digest(repr(cards), length=6)})"
        if cards
        else None,
    }


def _shared_tests(first: Study, second: Study) -> str:
    if first.episodes == second.episodes:
        return f"{first.name} and {second.name} have the same episodes."
    ours, theirs = tests_of(first), tests_of(second)
    return (
        f"The episodes of {first.name} and {second.name} differ. Of their {len(ours)} and "
        f"{len(theirs)} tests, they share {len(ours & theirs)}."
    )


def _in_a_cell(value: object) -> str:
    if value in (None, "", []):
        return DASH
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = ", ".join(value)
    return shortened(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
