"""A lesson: cards on where the model fails and succeeds, as facts that are worded when shown."""

from dataclasses import dataclass
from typing import Literal

from cfvqa_core.study.episodes import Panel

RuleKind = Literal["question-type", "question-word", "answer", "count-at-least", "rare-answer"]


@dataclass(frozen=True)
class Rule:
    """A kind of test that a person can recognise from what is on screen."""

    kind: RuleKind
    value: str = ""
    """The type of question, the word, the true answer or the least count. Rarity has none."""


@dataclass(frozen=True)
class CardExample:
    panel: Panel
    truth: str


@dataclass(frozen=True)
class Card:
    rule: Rule
    expect: bool
    """What to predict where the rule applies: true for "the model is right"."""
    examples: tuple[CardExample, ...]
    text: str | dict[str, str] = ""
    """The organiser's rewording, perhaps by language."""


@dataclass(frozen=True)
class Lesson:
    """The first card that applies decides. It has no cards if nothing was confirmed."""

    cards: tuple[Card, ...]
    otherwise: bool
    """What to predict when no card applies."""
    rare: tuple[str, ...] = ()
    """The ids of the episodes whose true answer is rare in the data set."""

    @property
    def images(self) -> set[str]:
        return {example.panel.image for card in self.cards for example in card.examples}
