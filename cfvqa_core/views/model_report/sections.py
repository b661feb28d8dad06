"""A report's sections in order, and the notes that go with the whole of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from cfvqa_core.evaluation.pictures import LEAST_PHOTOS
from cfvqa_core.evaluation.records import Looked, Report
from cfvqa_core.judging.judge import PERSON
from cfvqa_core.models import siglip
from cfvqa_core.models.vqa.kinds import BLIP_NOTE, DEFAULT_MODEL
from cfvqa_core.views.document import Overview, Section
from cfvqa_core.views.methods import how_asked
from cfvqa_core.views.model_report.comparison import SIDE_BY_SIDE, comparison_section
from cfvqa_core.views.model_report.looking import looking_section, objects_section
from cfvqa_core.views.model_report.names import (
    by_label,
    finding_text,
    in_questions,
    made_with,
)
from cfvqa_core.views.model_report.pairs import has_pairs, pairs_section
from cfvqa_core.views.model_report.performance import (
    accuracy_section,
    confidence_section,
    strengths_section,
    weaknesses_section,
)
from cfvqa_core.views.wording import count_of

MOST_NAMED = 10
_SECTIONS = (
    accuracy_section,
    weaknesses_section,
    strengths_section,
    looking_section,
    objects_section,
    confidence_section,
)


@dataclass(frozen=True)
class Chapter:
    label: str
    sections: list[Section]
    model: int | None = None
    """Its model's place in the report, or None for the comparison of them all."""

    @property
    def overview(self) -> Overview:
        return Overview({section.title: section.summary for section in self.sections})


def chapters(report: Report) -> list[Chapter]:
    """The comparison, if there is one, and then the sections of each model that has answered."""
    found = [Chapter(SIDE_BY_SIDE, [comparison_section(report)])] if len(report.results) > 1 else []
    sections = (pairs_section, *_SECTIONS) if has_pairs(report) else _SECTIONS
    for place, (label, result) in enumerate(by_label(report).items()):
        if result.replies:
            found.append(Chapter(label, [section(report, result) for section in sections], place))
    return found


def as_text(report: Report) -> str:
    """Each section's answer, and every finding."""
    blocks = notices(report)
    for chapter in chapters(report):
        lines = [chapter.label, *(f"  {each.title} {each.summary}" for each in chapter.sections)]
        if chapter.model is not None:
            result = report.results[chapter.model]
            lines += [f"  Weakness: {finding_text(each)}." for each in result.findings.weaknesses]
            lines += [f"  Strength: {finding_text(each)}." for each in result.findings.strengths]
        blocks.append("\n".join(lines))
    return "\n\n".join([*blocks, method(report)])


def notices(report: Report) -> list[str]:
    """What must be known before any figure is read."""
    found = [unfinished_note(report)]
    if report.is_out_of_date:
        found.append(
            "This report is out of date. It left out replies that were hard to judge, so its scores may be "
            "far too high. Make it again."
        )
    if written := sum(question.truth_from == "detector" for question in report.questions):
        found.append(
            f"A detector wrote the true answers to {written:,} of these questions, so a few of the "
            "model's mistakes may be the detector's. Check them on the Checking page."
        )
    if report.unreadable:
        found.append(
            f"The local judge reads only English, and {report.unreadable:,} of these questions are in "
            "another language. There it knows a reply by its wording alone, so the score may be wrong. "
            "Name a chat model that reads the language as the judge."
        )
    if report.looked and (error := report.looked.scenes_error):
        found.append(f"No weakness was sought by scene, because SigLIP could not run. {error}")
    for label, result in by_label(report).items():
        if unknown := result.unknown_rows:
            found.append(
                f"In {label}, no question of the data set fits {count_of(len(unknown), 'row')}: "
                f"{'; '.join(unknown[:MOST_NAMED])}{'; and more' * (len(unknown) > MOST_NAMED)}."
            )
    return list(filter(None, found))


def unfinished_note(report: Report) -> str:
    if report.finished:
        return ""
    arrived = sum(len(result.replies) for result in report.results)
    wanted = len(report.questions) * len(report.results)
    if arrived == wanted:
        return "This report is not finished. It has every answer, but not every check on the image."
    return f"This report is not finished. It has {arrived:,} of {wanted:,} answers, and may still change."


def method(report: Report) -> str:
    images = len({question.photo for question in report.questions})
    tried = max(result.findings.tried for result in report.results)
    has_votes = any(reply.vqa_accuracy is not None for reply in report.results[0].replies)
    sentences = [
        f"The report covers {len(report.questions):,} of the data set's "
        f"{in_questions(report.dataset_size)}, on {count_of(images, 'image')}.",
        "Intervals are 95% ones, and allow for several questions on one image.",
        f"Weaknesses and strengths were sought among {count_of(tried, 'group')} of questions. Each was "
        "found on half of the images and confirmed on the other half, and its figures are from both.",
    ]
    for label, result in by_label(report).items():
        tokens = f" and {count_of(result.tokens, 'token')}" * bool(result.tokens)
        cost = [f"It took {count_of(result.requests, 'request')}{tokens}."] * bool(result.requests)
        if asked := " ".join([*how_asked(result.model), *cost]):
            sentences.append(f"{label}: {asked}")
    if report.judge_requests:
        sentences.append(f"The judge took {count_of(report.judge_requests, 'request')}.")
    if report.topics_error:
        sentences.append(f"Questions were not grouped by topic. {report.topics_error}")
    sentences += [*_pictures_note(report.looked), *_corrections_note(report)]
    if has_votes and any(result.model["name"] == DEFAULT_MODEL for result in report.results):
        sentences.append(BLIP_NOTE)
    return " ".join([*sentences, made_with(report)])


def _pictures_note(looked: Looked | None) -> Iterator[str]:
    if not looked:
        return
    if looked.large < LEAST_PHOTOS:
        yield (
            f"Scenes were not named, and no object was sized by the detector: that takes {LEAST_PHOTOS} "
            f"photos of {siglip.SIDE} pixels or more, and there are {looked.large:,}."
        )
    if looked.with_scenes:
        yield f"{siglip.MODEL} named the scenes of {looked.with_scenes:,} of the {looked.photos:,} photos."
    if looked.with_sizes:
        yield f"The detector sized the object of {in_questions(looked.with_sizes)}."
    if looked.sizes_error:
        yield f"No object was sized by the detector. {looked.sizes_error}"


def _corrections_note(report: Report) -> Iterator[str]:
    answers = sum(question.truth_from == "person" for question in report.questions)
    verdicts = sum(reply.judged_by == PERSON for each in report.results for reply in each.replies)
    if answers or verdicts:
        yield f"A person gave {count_of(answers, 'true answer')} and {count_of(verdicts, 'verdict')}."
