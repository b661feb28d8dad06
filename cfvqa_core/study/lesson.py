"""A lesson: cards on where the model fails and succeeds, and drills, as facts to be worded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.datasets.text.questions import normalise_question, question_type
from cfvqa_core.study.episodes import Episode, Panel

PictureKind = Literal[
    "dark", "blurred", "cluttered", "scene", "object", "small-object", "large-object"
]
RuleKind = Literal[
    "question-type", "question-word", "answer", "count-at-least", "rare-answer", PictureKind
]
MAX_CARDS = 4
LARGEST_THRESHOLD = 6  # of "count-at-least"


@dataclass(frozen=True)
class Rule:
    """A kind of test that a person can recognise from what is on screen."""

    kind: RuleKind
    value: str = ""
    """The type of question, the word, the true answer, the least count, or the most times that a
    rare answer is true in the data set. For a picture, the scene, the object or a measure's level."""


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
class Drill:
    """A question whose outcome is shown as soon as it has been predicted. It is never a test."""

    id: str
    panel: Panel
    truth: str
    outcome: bool
    rule: Rule | None
    """That of the card which it drills, from one side or the other."""
    rare: bool = False
    counterfactual: Panel | None = None
    """An edit that changes the model's answer."""

    @property
    def panels(self) -> list[Panel]:
        return [self.panel, self.counterfactual] if self.counterfactual else [self.panel]


@dataclass(frozen=True)
class SeenIn:
    """The cards' rules that a test or a drill meets by what its picture shows."""

    image: str
    question: str
    rules: tuple[Rule, ...]


@dataclass(frozen=True)
class Tally:
    """Of the questions that a lesson was learnt from, those that met just these of its rules."""

    rules: tuple[Rule, ...]
    right: int
    wrong: int

    def decided_by(self, cards: Sequence[Card]) -> Card | None:
        return next((card for card in cards if card.rule in self.rules), None)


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
    """Kept for the guide, and so that a card can be dropped with no model at hand."""
    drills: tuple[Drill, ...] = ()
    repeats: tuple[Drill, ...] = ()
    """Further drills, in order. Each is asked only of someone who has missed its card."""
    seen: tuple[SeenIn, ...] = ()
    """Participants are never told these: they must see them for themselves."""
    scenes_error: str = ""
    """Why no card could be about a scene, if SigLIP could not run."""
    learnt_from: tuple[str, ...] = ()
    """The photos behind the tallies, of which none may become a test. Older studies do not say."""

    @property
    def panels(self) -> list[Panel]:
        on_cards = [example.panel for card in self.cards for example in card.examples]
        return on_cards + [panel for drill in self.drills + self.repeats for panel in drill.panels]

    @property
    def images(self) -> set[str]:
        return {panel.image for panel in self.panels}

    def drill(self, drill_id: str) -> Drill:
        return next(each for each in self.drills + self.repeats if each.id == drill_id)

    @property
    def uses_rarity(self) -> bool:
        return any(card.rule.kind == "rare-answer" for card in self.cards)

    def card_for(self, episode: Episode) -> Card | None:
        test, is_rare = episode.test, episode.id in self.rare
        seen = self.seen_in(test.image, test.question)
        return self.deciding(test.question, episode.truth or "", is_rare, seen)

    def card_for_drill(self, drill: Drill) -> Card | None:
        seen = self.seen_in(drill.panel.image, drill.panel.question)
        return self.deciding(drill.panel.question, drill.truth, drill.rare, seen)

    def seen_in(self, image: str, question: str) -> tuple[Rule, ...]:
        found = (each for each in self.seen if (each.image, each.question) == (image, question))
        return next((each.rules for each in found), ())

    def deciding(
        self, question: str, truth: str, is_rare: bool, seen: Iterable[Rule] = ()
    ) -> Card | None:
        met = rules_met(question, truth).union(seen)
        if is_rare:
            met |= {card.rule for card in self.cards if card.rule.kind == "rare-answer"}
        return next((card for card in self.cards if card.rule in met), None)

    def record(self, card: Card | None) -> tuple[int, int]:
        """Of the questions that it was learnt from and that this card decides: those right, and all."""
        own = [tally for tally in self.tallies if tally.decided_by(self.cards) == card]
        return sum(each.right for each in own), sum(each.right + each.wrong for each in own)

    def number_of(self, card: Card | None) -> int:
        """From 1, or 0 where no card applies."""
        return self.cards.index(card) + 1 if card else 0

    def predicts(self, episode: Episode) -> bool:
        """Whether someone who follows the lesson says that the model is right on the test."""
        card = self.card_for(episode)
        return card.expect if card else self.otherwise

    def with_cards(self, cards: Sequence[Card]) -> "Lesson":
        """After cards were reworded or dropped, which can change what is best for the rest."""
        rules = {card.rule for card in cards}
        return replace(
            self,
            cards=tuple(cards),
            otherwise=best_otherwise(cards, self.tallies),
            repeats=tuple(drill for drill in self.repeats if drill.rule in rules),
        )

    def edited_like(self, earlier: "Lesson") -> "Lesson":
        """With the cards dropped and reworded that the organiser dropped and reworded in an earlier build."""
        texts = {(card.rule, card.expect): card.text for card in earlier.cards}
        learnt = {rule for tally in earlier.tallies for rule in tally.rules}
        dropped = learnt - {card.rule for card in earlier.cards}
        kept = [card for card in self.cards if card.rule not in dropped]
        return self.with_cards(
            [replace(card, text=texts.get((card.rule, card.expect), "")) for card in kept]
        )
