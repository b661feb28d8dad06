"""Make the guide "When to trust this model", from a study or from a model report.

No guide shows a photo that is a test in a study which has not closed.
"""

from contextlib import suppress
from dataclasses import replace

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.evaluation.lessons import choose_cards, with_examples
from cfvqa_core.evaluation.records import Report
from cfvqa_core.participation.catalogue import choose_language, words_in
from cfvqa_core.participation.log.identity import readable_studies
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.episodes import image_name
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.lesson import Card, CardExample, Lesson
from cfvqa_core.views.guide import Guide, guide_html
from cfvqa_core.views.model_report.names import by_label, short_name


def study_guide(study: Study, language: str = "") -> str:
    """In the study's first language, unless it has the one asked for."""
    if not (lesson := study.manifest.lesson):
        raise UserError(f"{study.name} has no lesson, so it has no guide.")
    settings, model = study.settings, study.manifest.model
    tests = _OpenTests(study.workspace, settings.dataset)

    def with_free_examples(card: Card) -> Card:
        free = [
            each
            for each in (*card.examples, *_drills_as_examples(lesson, card))
            if not tests.has(each.panel.source, each.panel.image)
        ]
        return replace(card, examples=tuple(free[:2]))

    shown = replace(lesson, cards=tuple(map(with_free_examples, lesson.cards)))
    names = {each.panel.image for card in shown.cards for each in card.examples}
    images = {name: study.image(name) for name in names}
    guide = Guide(short_name(model), settings.dataset, shown, images, settings.languages[0])
    chosen = choose_language([language] if language else [], settings.languages)
    return guide_html([guide], words_in(chosen, study.workspace.locales))


def report_guide(workspace: Workspace, report: Report) -> str:
    """A sheet for each model, with the cards that a lesson on these questions would have."""
    if not report.finished:
        raise UserError("A guide needs a whole report. Let this one finish first.")
    dataset = open_dataset(workspace, report.request.dataset)
    tests = _OpenTests(workspace, dataset.name)

    def may_show(image: str) -> bool:
        if image not in dataset.by_image:  # the data set has changed since the report
            return False
        file = as_shown(dataset.image_path(dataset.by_image[image][0]))
        return not tests.has(image, image_name(file))

    guides = []
    for label, result in by_label(report).items():
        lesson = choose_cards(report.questions, result.replies, seed=0)
        shown = with_examples(lesson, report.questions, result.replies, dataset, may_show)
        guides.append(Guide(label, dataset.name, *shown))
    return guide_html(guides, words_in("en", workspace.locales))


def _drills_as_examples(lesson: Lesson, card: Card) -> list[CardExample]:
    return [
        CardExample(drill.panel, drill.truth)
        for drill in lesson.drills + lesson.repeats
        if lesson.card_for_drill(drill) == card and drill.outcome == card.expect
    ]


class _OpenTests:
    """The tests of drafts and open studies: by photo in one data set, and by file in any."""

    def __init__(self, workspace: Workspace, dataset: str) -> None:
        self._photo_of: dict[str, str] = {}
        with suppress(UserError):  # a study from a pack comes without its data set
            self._photo_of = {
                item.image: item.photo for item in open_dataset(workspace, dataset).items
            }
        self._photos, self._files, log = set[str](), set[str](), open_log(workspace)
        for study in readable_studies(workspace):
            if log.status(study).state != "closed":
                self._add(study, same_data=study.settings.dataset == dataset)

    def _add(self, study: Study, same_data: bool) -> None:
        for episode in study.by_id.values():
            source = episode.test.source
            self._files |= {each.image for each in episode.panels if each.source == source}
            if same_data:
                self._photos.add(self._photo_of.get(source, source))

    def has(self, image: str, file: str) -> bool:
        return self._photo_of.get(image, image) in self._photos or file in self._files
