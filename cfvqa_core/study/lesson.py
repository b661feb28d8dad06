"""A lesson: cards on where the model fails and succeeds, as facts that are worded when shown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.datasets.text.questions import normalise_question, question_type
from cfvqa_core.study.episodes import Episode, Panel

RuleKind = Literal["question-type", "question-word", "answer", "count-at-least", "rare-answer"]
MAX_CARDS = 4
LARGEST_THRESHOLD = 6  # of "count-at-least"


@dataclass(frozen=True)
class Rule:
    """A kind of test that a person can recognise from what is on screen."""

    kind: RuleKind
    value: str = ""
    """The type of question, the word, the true answer, the least count, or the most times that a
    rare answer is true in the data set."""


def rules_met(question: str, truth: str) -> set[Rule]:
    """Every rule that applies to a test, but for rarity, which depends on the data set."""
    kind, answer = question_type(question, truth), normalise(truth)
    rules = {Rule("question-word", word) for word in normalise_question(question).split()}
    rules.add(Rule("answer", answer))
    if kind != "other":
        rules.add(Rule("question-type", kind))
    if kind == "count" and answer.isdecimal():
        thresholds = range(2, min(int(answer), LARGEST_THRESHOLD) + 1)
        rules |= {Rule("count-at-least", str(least)) for least in thresholds}
    return rules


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
class Tally:
    """Of the questions that a lesson was learnt from, those that met just these of its rules."""

    rules: tuple[Rule, ...]
    right: int
    wrong: int


def best_otherwise(cards: Sequence[Card], tallies: Sequence[Tally]) -> bool:
    """What to predict where no card applies, in a pool that is half wrong."""
    on_cards = {card.rule for card in cards}
    left = [tally for tally in tallies if on_cards.isdisjoint(tally.rules)]
    share_of_right = sum(t.right for t in left) / max(1, sum(t.right for t in tallies))
    share_of_wrong = sum(t.wrong for t in left) / max(1, sum(t.wrong for t in tallies))
    return share_of_right >= share_of_wrong


@dataclass(frozen=True)
class Lesson:
    """The first card that applies decides. It has no cards if nothing was confirmed."""

    cards: tuple[Card, ...]
    otherwise: bool
    """What to predict when no card applies."""
    rare: tuple[str, ...] = ()
    """The ids of the episodes whose true answer is as rare as the card on rarity asks."""
    tallies: tuple[Tally, ...] = ()
    """Kept so that a card can be dropped with no model at hand. Participants never see them."""

    @property
    def images(self) -> set[str]:
        return {example.panel.image for card in self.cards for example in card.examples}

    @property
    def uses_rarity(self) -> bool:
        return any(card.rule.kind == "rare-answer" for card in self.cards)

    def card_for(self, episode: Episode) -> Card | None:
        met = rules_met(episode.test.question, episode.truth or "")
        if episode.id in self.rare:
            met |= {card.rule for card in self.cards if card.rule.kind == "rare-answer"}
        return next((card for card in self.cards if card.rule in met), None)

    def predicts(self, episode: Episode) -> bool:
        """Whether someone who follows the lesson says that the model is right on the test."""
        card = self.card_for(episode)
        return card.expect if card else self.otherwise

    def with_cards(self, cards: Sequence[Card]) -> "Lesson":
        """After cards were reworded or dropped, which can change what is best for the rest."""
        return replace(self, cards=tuple(cards), otherwise=best_otherwise(cards, self.tallies))

    def edited_like(self, earlier: "Lesson") -> "Lesson":
        """With the cards dropped and reworded that the organiser dropped and reworded in an earlier build."""
        texts = {(card.rule, card.expect): card.text for card in earlier.cards}
        learnt = {rule for tally in earlier.tallies for rule in tally.rules}
        dropped = learnt - {card.rule for card in earlier.cards}
        kept = [card for card in self.cards if card.rule not in dropped]
        return self.with_cards(
            [replace(card, text=texts.get((card.rule, card.expect), "")) for card in kept]
        )
