"""Plain words for slices, findings, estimates and models."""

import re
from collections.abc import Mapping
from typing import Any

from cfvqa_core.evaluation.records import Finding, Report, Slice, SliceKind
from cfvqa_core.evaluation.scores import Estimate
from cfvqa_core.models.vqa.answer import Failure
from cfvqa_core.participation.catalogue import english_strings
from cfvqa_core.views.wording import count_of

KINDS = {
    "count": "Counting",
    "colour": "Colours",
    "yes/no": "Yes or no",
    "position": "Positions",
    "other": "Open questions",
}
FAILURES: dict[Failure, str] = {
    "empty": "empty",
    "refused": "refused",
    "filtered": "filtered",
    "too-long": "too long",
    "missing": "missing",
}
LONGEST_LABEL = 60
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


def shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_LABEL else f"{line[: LONGEST_LABEL - 1]}\u2026"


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
    """From a model's record: its label, or else its name without a host or a folder."""
    last_part = re.split(r"[/\\#:]|<locals>\.", model["name"].rstrip("/\\"))[-1]
    return str(model.get("settings", {}).get("label") or last_part)


def model_labels(report: Report) -> list[str]:
    """Short names, made longer only where two would be the same."""
    names = [result.model["name"] for result in report.results]
    short = [short_name(result.model) for result in report.results]
    stated = [result.model.get("settings", {}).get("label") for result in report.results]
    revisions = [result.model["revision"][:12] for result in report.results]
    revised = [f"{name}@{revision}" for name, revision in zip(short, revisions, strict=True)]
    numbered = [f"{name} ({number})" for number, name in enumerate(short, 1)]
    choices = (short, numbered) if any(stated) else (short, names, revised, numbered)
    return next(labels for labels in choices if len(set(labels)) == len(names))


def report_title(report: Report) -> str:
    return f"{' and '.join(model_labels(report))} on {report.request.dataset}"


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
