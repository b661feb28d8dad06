"""What a step is. Nothing that a step sends may name a group or tell a test's outcome."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from cfvqa_core.participation.catalogue import Words
from cfvqa_core.participation.log.plans import Turn
from cfvqa_core.participation.log.response_log import ResponseLog, Row
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.settings import Settings

Screen = dict[str, Any]
"""The JSON that a browser is sent. Its `stage` names the renderer."""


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

    @property
    def settings(self) -> Settings:
        return self.study.settings


class Stop(ABC):
    """A step at which a visit waits until the log says that it is done."""

    stage: ClassVar[str]

    @abstractmethod
    def is_done(self, visit: Visit) -> bool: ...

    @abstractmethod
    def content(self, visit: Visit) -> Screen: ...


class Reading(ABC):
    """A step that is only read. It is sent under `key` with the next stop, and shown before it."""

    key: ClassVar[str]

    @abstractmethod
    def content(self, visit: Visit) -> Screen: ...


Step = Stop | Reading
