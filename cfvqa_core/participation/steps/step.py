"""What a step is, and what a browser is sent of an episode.

Nothing that a step sends may name a group or tell a test's outcome.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from cfvqa_core.base.errors import UserError
from cfvqa_core.participation.catalogue import Words
from cfvqa_core.participation.log.response_log import ResponseLog, Row
from cfvqa_core.participation.log.schema import Turn
from cfvqa_core.participation.log.writer import Writer
from cfvqa_core.participation.wording import caption
from cfvqa_core.study.episodes import Episode, Note, Panel
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.questions import Text, in_language
from cfvqa_core.study.settings import Settings

Screen = dict[str, Any]
"""The JSON that a browser is sent. Its `stage` names the renderer."""
Values = Mapping[str, int | str]
"""What a browser sends back from a form."""
CONFIDENCE_LEVELS = (1, 2, 3)
"""How sure a person can say that they are, from guessing to very sure."""


class InvalidReply(UserError):
    """A form's values do not fit it."""


@dataclass(frozen=True)
class Visit:
    """One person in one study, as they stand now."""

    study: Study
    log: ResponseLog
    person: Row
    plan: list[Turn]
    words: Words
    images: str
    """The address under which the study's images are served."""
    guide: str
    """The address of its guide."""

    @property
    def settings(self) -> Settings:
        return self.study.settings

    def own_text(self, text: Text) -> str:
        """One of the organiser's texts, in this person's language."""
        return in_language(text, self.words.language, self.settings.languages[0])

    def source_of(self, group: str) -> str:
        return self.settings.group_table[group].examples if group else "none"

    def explained_as(self, turn: Turn) -> str:
        """The group whose explanation a turn has: none until any before-test is over."""
        is_early = self.settings.before and turn.kind in ("practice", "before")
        return "" if is_early else turn.group


class Stop(ABC):
    """A step at which a visit waits until the log says that it is done."""

    stage: ClassVar[str]

    @abstractmethod
    def is_done(self, visit: Visit) -> bool: ...

    @abstractmethod
    def content(self, visit: Visit) -> Screen: ...


class Form(Stop):
    """A stop that is done once the `reply` route has brought values that it accepts."""

    @property
    def name(self) -> str:
        """What the log remembers it by, which no other step of a visit may share."""
        return self.stage

    def is_done(self, visit: Visit) -> bool:
        return self.name in visit.person.passed

    def accept(self, visit: Visit, values: Values, log: Writer) -> bool:
        """Store what is to be kept, and say whether the person may go on."""
        return True


class Reading(ABC):
    """A step that is only read. It is sent under `key` with the next stop, and shown before it."""

    key: ClassVar[str]

    @abstractmethod
    def content(self, visit: Visit) -> Screen: ...


Step = Stop | Reading


def episode_panels(visit: Visit, episode: Episode, group: str) -> Screen:
    """With no `group`, it has no explanation."""
    examples = episode.examples[group] if group else ()
    panels = {
        "original": answered(visit, episode.original),
        "examples": [_example(visit, panel, group) for panel in examples],
        "test": unanswered(visit, episode.test) | {"truth": episode.truth},
    }
    if notes := episode.notes.get(group):
        panels["notes"] = [_note(visit, note) for note in notes]
    return panels


def answered(visit: Visit, panel: Panel) -> Screen:
    return unanswered(visit, panel) | {"answer": panel.answer, "confidence": panel.confidence}


def images_in(screen: Screen) -> list[str]:
    """The addresses of the pictures that a turn shows."""
    shown = (screen["original"], *screen["examples"], *screen.get("notes", ()), screen["test"])
    return [each["image"] for each in shown if each and each["image"]]


def question_asked(visit: Visit) -> Screen:
    """The task's own words, and the levels of confidence if the study asks for one."""
    task, parts = visit.settings.task, ("prompt", "yes", "no", "how")
    asked: Screen = {"ask": {part: visit.words.say(f"tasks.{task}.{part}") for part in parts}}
    if visit.settings.confidence:
        asked["confidence_levels"] = CONFIDENCE_LEVELS
    return asked


def unanswered(visit: Visit, panel: Panel) -> Screen:
    picture: Screen = {"image": f"{visit.images}/{panel.image}", "question": panel.question}
    if not visit.settings.outline:
        return picture | {"box": None}
    if panel.object_edit and panel.outline:
        picture["outline"] = panel.outline
    return picture | {"box": panel.box}


def _example(visit: Visit, panel: Panel, group: str) -> Screen:
    example = answered(visit, panel)
    if visit.settings.label_examples:
        example["caption"] = caption(panel, visit.source_of(group), visit.words)
    return example


def _note(visit: Visit, note: Note) -> Screen:
    return {"image": note.image and f"{visit.images}/{note.image}", "text": note.text}
