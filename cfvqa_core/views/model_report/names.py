"""Plain words for slices, findings, estimates and models."""

from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

from cfvqa_core.evaluation.records import Finding, ModelResult, Report, Slice, SliceKind
from cfvqa_core.evaluation.scores import Estimate
from cfvqa_core.models.vqa.answer import Failure
from cfvqa_core.participation.catalogue import english_strings
from cfvqa_core.views.wording import count_of, shortened

KINDS = {
    "count": "Counting",
    "colour": "Colours",
    "yes/no": "Yes or no",
    "position": "Positions",
    "other": "Open questions",
}
_SLICES: dict[SliceKind, str] = {
    "question-word": "Questions with the word \u201c{value}\u201d",
    "answer": "When the true answer is \u201c{value}\u201d",
    "count-at-least": "Counting {value} or more",
    "rare-answer": "When the true answer is rare (up to {value} times in the data set)",
    "topic": "Questions like \u201c{value}\u201d",
    "own-answer": "When it answers \u201c{value}\u201d",
    "object": "Questions about this object: {value}",
    "column": "Where {column} is \u201c{value}\u201d",
    "column-at-most": "Where {column} is {value} or less",
    "column-at-least": "Where {column} is {value} or more",
}
_MEASURES: dict[SliceKind, str] = {
    "dark": "Dark photos (brightness {level:.0%} or less)",
    "blurred": "Blurred photos (blur {level:.0%} or more)",
    "cluttered": "Cluttered photos (edges cover {level:.1%} or more)",
    "small-object": "When the object asked about is small ({level:.0%} of the photo or less)",
    "large-object": "When the object asked about is large ({level:.0%} of the photo or more)",
}


def in_questions(count: int) -> str:
    return count_of(count, "question")


def failure_name(failure: Failure) -> str:
    return failure.replace("-", " ")


def slice_name(of: Slice) -> str:
    if of.kind == "question-type":
        return KINDS[of.value]
    if of.kind == "scene":
        return f"Photos {english_strings()[f'scenes.{of.value}']}"
    if of.kind in _MEASURES:
        return _MEASURES[of.kind].format(level=float(of.value))
    if of == Slice("rare-answer", "1"):
        return "When the true answer is rare (once in the data set)"
    return _SLICES[of.kind].format(value=shortened(of.value), column=of.column)


def finding_text(finding: Finding) -> str:
    return (
        f"{slice_name(finding.slice)}: right on {finding.accuracy:.0%} of "
        f"{in_questions(len(finding.rows))}, against {finding.elsewhere:.0%} elsewhere"
    )


def likely_range(estimate: Estimate) -> str:
    return f"{estimate.low:.0%} to {estimate.high:.0%}"


def short_name(model: Mapping[str, Any]) -> str:
    """From a model's record: its label, or else its name without a module, a host or a folder."""
    if label := _stated_label(model):
        return label
    name: str = model["name"]
    if model.get("kind") == "function":
        return name.rpartition(":")[2].rpartition("<locals>.")[2]
    return PureWindowsPath(name.rpartition("#")[2]).name or name


def _stated_label(model: Mapping[str, Any]) -> str:
    return model.get("settings", {}).get("label", "")


def by_label(report: Report) -> dict[str, ModelResult]:
    """Each model's result under its short name, which is made longer only if two would be the same."""
    models = [result.model for result in report.results]
    short, names = list(map(short_name, models)), [model["name"] for model in models]
    revised = [f"{short_name(model)}@{model['revision'][:12]}" for model in models]
    numbered = [f"{name} ({number})" for number, name in enumerate(short, 1)]
    is_stated = any(map(_stated_label, models))
    choices = (short, numbered) if is_stated else (short, names, revised, numbered)
    labels = next(each for each in choices if len(set(each)) == len(models))
    return dict(zip(labels, report.results, strict=True))


def report_title(report: Report) -> str:
    return f"{' and '.join(by_label(report))} on {report.request.dataset}"


def report_label(report: Report) -> str:
    """For a list. The name's end tells apart two reports of one day, such as on two checkpoints."""
    size, end = in_questions(len(report.questions)), f"#{report.name[-4:]}"
    return " · ".join([report_title(report), size, report.made_on, end])


def made_with(report: Report) -> str:
    """The models, their precision and what made the edits, in a line."""
    parts = [
        f"Model: {model['name']} (revision {model['revision'][:16]}, {model['precision']} precision)"
        for model in (result.model for result in report.results)
    ]
    if report.judge:
        parts.append(f"Judge: {report.judge}")
    if report.inpainter and report.segmenter:
        parts += [
            f"Inpainter: {report.inpainter['label']}",
            f"Objects: {report.segmenter['label']}",
        ]
    return " · ".join([*parts, report.made_on])
