"""Learn a lesson: the confirmed rules that best predict a pool that is half wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import cast

from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.datasets.dataset import Dataset, Item
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.datasets.text.answers import agreed
from cfvqa_core.evaluation.answering import as_questions, ask, draw_items
from cfvqa_core.evaluation.findings import find
from cfvqa_core.evaluation.records import Question, Reply
from cfvqa_core.evaluation.scores import Answered, answered, judged
from cfvqa_core.evaluation.slices import rule_slices
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.study.episodes import Panel, image_name
from cfvqa_core.study.lesson import (
    MAX_CARDS,
    Card,
    CardExample,
    Lesson,
    Rule,
    RuleKind,
    Tally,
    best_otherwise,
    rules_met,
)

MOST_QUESTIONS = 1000
EXAMPLES = 2


def learn_lesson(
    model: CachedModel,
    dataset: Dataset,
    allowed: Sequence[Item],
    tests: Mapping[str, Item],
    seed: int,
    progress: Progress = silent,
) -> tuple[Lesson, dict[str, bytes]]:
    """A lesson, and the images on its cards by name.

    `allowed` are items on images that the study neither screened nor shows. `tests`, by episode id,
    are only told apart by the rarity of their true answers.
    """
    items = draw_items((item for item in allowed if agreed(item.answers)), MOST_QUESTIONS, seed)
    questions, replies = as_questions(items, dataset), []
    for reply in ask(model, dataset, items):
        replies.append(reply)
        progress("Learning the lesson", len(replies), len(items))
    lesson, pairs = choose_cards(questions, replies, seed), answered(questions, replies)

    images: dict[str, bytes] = {}
    cards: list[Card] = []
    for card in lesson.cards:
        examples = []
        for question, reply in _examples(card, cards, pairs):
            data = as_shown(dataset.image_path(dataset.by_image[question.image][0]))
            name = image_name(data)
            images[name] = data
            panel = Panel(name, question.text, reply.answer, reply.confidence, question.image)
            examples.append(CardExample(panel, question.truth))
        cards.append(replace(card, examples=tuple(examples)))
    return replace(lesson, cards=tuple(cards), rare=rare_tests(tests, dataset)), images


def rare_tests(tests: Mapping[str, Item], dataset: Dataset) -> tuple[str, ...]:
    as_asked = zip(tests, as_questions(tests.values(), dataset), strict=True)
    return tuple(sorted(episode for episode, question in as_asked if question.rare))


def choose_cards(questions: Sequence[Question], replies: Sequence[Reply], seed: int) -> Lesson:
    """A lesson without examples. Each card goes in where it helps most, unless it would do harm."""
    found = find(questions, replies, rule_slices(questions), seed)
    left = [
        Card(Rule(cast(RuleKind, finding.slice.kind), finding.slice.value), expect, ())
        for expect, findings in ((False, found.weaknesses), (True, found.strengths))
        for finding in findings
    ]
    pairs = judged(answered(questions, replies))
    tallies = _tallies(left, pairs)
    cards: list[Card] = []
    while left and len(cards) < MAX_CARDS:
        places = range(len(cards), -1, -1)  # so that a tie leaves the earlier cards first
        options = [[*cards[:at], card, *cards[at:]] for card, at in product(left, places)]
        usable = [option for option in options if _each_decides_enough(option, tallies)]
        best = max(usable, key=lambda option: _score(option, tallies), default=None)
        if not best or _score(best, tallies) < _score(cards, tallies):
            break
        cards, left = best, [card for card in left if card not in best]
    return Lesson((), True, tallies=_tallies(cards, pairs)).with_cards(cards)


def _rules(question: Question) -> set[Rule]:
    return rules_met(question.text, question.truth, question.rare)


def _tallies(cards: Sequence[Card], pairs: Sequence[Answered]) -> tuple[Tally, ...]:
    counts: dict[tuple[Rule, ...], Counter[bool | None]] = {}
    for question, reply in pairs:
        met = _rules(question)
        rules = tuple(card.rule for card in cards if card.rule in met)
        counts.setdefault(rules, Counter())[reply.correct] += 1
    return tuple(Tally(rules, count[True], count[False]) for rules, count in counts.items())


def _deciding(cards: Sequence[Card], tally: Tally) -> Card | None:
    return next((card for card in cards if card.rule in tally.rules), None)


def _score(cards: Sequence[Card], tallies: Sequence[Tally]) -> float:
    """The normalized accuracy of following the cards."""
    otherwise, hits = best_otherwise(cards, tallies), Counter[bool]()
    for tally in tallies:
        card = _deciding(cards, tally)
        expect = card.expect if card else otherwise
        hits[expect] += tally.right if expect else tally.wrong
    on_right = hits[True] / max(1, sum(tally.right for tally in tallies))
    on_wrong = hits[False] / max(1, sum(tally.wrong for tally in tallies))
    return (on_right + on_wrong) / 2


def _each_decides_enough(cards: Sequence[Card], tallies: Sequence[Tally]) -> bool:
    """Whether each card, where it is the one that decides, is borne out often enough to show."""
    borne_out: Counter[Rule] = Counter()
    for tally in tallies:
        if card := _deciding(cards, tally):
            borne_out[card.rule] += tally.right if card.expect else tally.wrong
    return all(borne_out[card.rule] >= 2 * EXAMPLES for card in cards)


def _examples(card: Card, earlier: Sequence[Card], pairs: Sequence[Answered]) -> list[Answered]:
    """Cases that this card decides, and rightly, as unlike each other as can be had."""
    overruling = {each.rule for each in earlier}
    fitting = [
        (question, reply)
        for question, reply in pairs
        if reply.correct == card.expect
        and card.rule in _rules(question)
        and overruling.isdisjoint(_rules(question))
    ]
    shown = {example.panel.source for each in earlier for example in each.examples}
    first = min(fitting, key=lambda pair: pair[0].image in shown)
    shown.add(first[0].image)

    def likeness(pair: Answered) -> tuple[bool, ...]:
        question = pair[0]
        return (
            question.image == first[0].image,
            question.image in shown,
            question.text == first[0].text,
            question.truth == first[0].truth,
        )

    return [first, min((pair for pair in fitting if pair is not first), key=likeness)]
