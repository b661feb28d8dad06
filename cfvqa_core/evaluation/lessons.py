"""Learn a lesson: the confirmed rules that best predict a pool that is half wrong."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple, cast, get_args

from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.datasets.items import Item
from cfvqa_core.evaluation.answering import as_questions, ask, draw_items
from cfvqa_core.evaluation.findings import find
from cfvqa_core.evaluation.pictures import Looker
from cfvqa_core.evaluation.records import Question, Reply, Slice
from cfvqa_core.evaluation.slices import picture_rules, rule_slices, rules_of
from cfvqa_core.judging.judge import Judge
from cfvqa_core.models.siglip import CachedSiglip
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.study.episodes import Panel, image_name
from cfvqa_core.study.lesson import (
    MAX_CARDS,
    Card,
    CardExample,
    Lesson,
    PictureKind,
    Rule,
    RuleKind,
    SeenIn,
    Tally,
    best_otherwise,
)

MOST_QUESTIONS = 1000
LEAST_CASES = 4
# A card on these does not state its level, so a lesson has at most one of each.
_UNSTATED = {"rare-answer", "dark", "blurred", "cluttered", "small-object", "large-object"}
_TOO_FAINT_TO_SEE = {
    *(Slice("dark", str(percent / 100)) for percent in range(32, 100)),
    Slice("cluttered", "0.1"),
    Slice("small-object", "0.1"),
}


class _Case(NamedTuple):
    question: Question
    reply: Reply
    rules: set[Rule]


def learn_lesson(
    model: CachedModel,
    judge: Judge,
    dataset: Dataset,
    allowed: Sequence[Item],
    tests: Mapping[str, Item],
    seed: int,
    progress: Progress = silent,
) -> tuple[Lesson, dict[str, bytes]]:
    """A lesson, and the images on its cards by name.

    `allowed` are items on images that the study never screened. Nothing is learnt from `tests`,
    which are by episode id.
    """
    questions, replies = ask_about(model, judge, dataset, allowed, seed, progress)
    questions, looked = _looker(model, dataset, progress).look(questions)
    lesson = replace(
        choose_cards(questions, replies, seed),
        scenes_error=looked.scenes_error,
        learnt_from=tuple(dict.fromkeys(question.photo for question in questions)),
    )
    lesson, images = with_examples(lesson, questions, replies, dataset)
    return with_tests(lesson, tests, model, dataset), images


def with_tests(
    lesson: Lesson, tests: Mapping[str, Item], model: CachedModel, dataset: Dataset
) -> Lesson:
    """The lesson with what it must know to say which card applies to each test."""
    questions = looked_at(lesson, as_questions(tests.values(), dataset), model, dataset)
    rare = (
        name for name, each in zip(tests, questions, strict=True) if is_rare(lesson.cards, each)
    )
    return with_seen(replace(lesson, rare=tuple(sorted(rare))), questions, dataset)


def looked_at(
    lesson: Lesson, questions: Sequence[Question], model: CachedModel, dataset: Dataset
) -> Sequence[Question]:
    """With as much of their pictures seen as the cards ask about."""
    kinds = {card.rule.kind for card in lesson.cards}
    if kinds.isdisjoint(get_args(PictureKind)):
        return questions
    return _looker(model, dataset).look_again(questions, with_scenes="scene" in kinds)


def with_seen(lesson: Lesson, questions: Iterable[Question], dataset: Dataset) -> Lesson:
    seen = list(lesson.seen)
    for question in questions:
        if met := [card.rule for card in lesson.cards if card.rule in picture_rules(question.seen)]:
            name = image_name(as_shown(dataset.image_path(dataset.by_id[question.id])))
            seen.append(SeenIn(name, question.text, tuple(met)))
    return replace(lesson, seen=tuple(dict.fromkeys(seen)))


def _looker(model: CachedModel, dataset: Dataset, progress: Progress = silent) -> Looker:
    return Looker(dataset, CachedSiglip(model.workspace, model.workers), progress=progress)


def ask_about(
    model: CachedModel,
    judge: Judge,
    dataset: Dataset,
    allowed: Sequence[Item],
    seed: int,
    progress: Progress = silent,
) -> tuple[Sequence[Question], list[Reply]]:
    """As many of the questions that count as a lesson needs."""
    items = draw_items((item for item in allowed if item.can_be_test), MOST_QUESTIONS, seed)
    replies = []
    for reply in ask(model, judge, dataset, items):
        replies.append(reply)
        progress("Learning the lesson", len(replies), len(items))
    return as_questions(items, dataset), replies


def with_examples(
    lesson: Lesson,
    questions: Sequence[Question],
    replies: Sequence[Reply],
    dataset: Dataset,
    may_show: Callable[[str], bool] = lambda image: True,
) -> tuple[Lesson, dict[str, bytes]]:
    """The lesson with up to two examples on each card, and their images by name."""
    cases = _cases(questions, replies)
    images: dict[str, bytes] = {}
    cards: list[Card] = []
    for card in lesson.cards:
        examples = []
        for question, reply, _ in _examples(card, cards, cases, may_show):
            data = as_shown(dataset.image_path(dataset.by_image[question.image][0]))
            name = image_name(data)
            images[name] = data
            panel = Panel(name, question.text, reply.answer, reply.confidence, question.image)
            examples.append(CardExample(panel, question.truth))
        cards.append(replace(card, examples=tuple(examples)))
    return replace(lesson, cards=tuple(cards)), images


def choose_cards(questions: Sequence[Question], replies: Sequence[Reply], seed: int) -> Lesson:
    """A lesson without examples. Each card goes in where it helps most, unless it would do harm."""
    left = _confirmed_cards(questions, replies, seed)
    cases = _cases(questions, replies)
    tallies = _tallies(left, cases)
    cards: list[Card] = []
    while left and len(cards) < MAX_CARDS:
        places = range(len(cards), -1, -1)  # so that a tie leaves the earlier cards first
        options = [[*cards[:at], card, *cards[at:]] for card, at in product(left, places)]
        usable = [option for option in options if _can_be_taught(option, tallies)]
        best = max(usable, key=lambda option: _score(option, tallies), default=None)
        if not best or _score(best, tallies) < _score(cards, tallies):
            break
        left = [card for card in left if card not in best]
        cards = [card for card in best if not _repeats_another(card, best, tallies)]
    return Lesson((), True, tallies=_tallies(cards, cases)).with_cards(cards)


def _confirmed_cards(
    questions: Sequence[Question], replies: Sequence[Reply], seed: int
) -> list[Card]:
    """A card for each finding, and for each other threshold of its kind that holds up by itself.

    A finding has the threshold with the sharpest gap, where a lesson may do better with a wider one.
    """
    slices = {
        name: rows
        for name, rows in rule_slices(questions).items()
        # A word in the question says which object is asked about, and needs no translation.
        if name.kind != "object" and name not in _TOO_FAINT_TO_SEE
    }
    searches = [find(questions, replies, slices, seed)]
    families = {
        _threshold_family(each.slice) for each in searches[0].weaknesses + searches[0].strengths
    }
    searches += [
        find(questions, replies, {name: rows}, seed)
        for name, rows in slices.items()
        if _threshold_family(name) in families - {None}
    ]
    cards = (
        Card(Rule(cast(RuleKind, finding.slice.kind), finding.slice.value), expect, ())
        for found in searches
        for expect, findings in ((False, found.weaknesses), (True, found.strengths))
        for finding in findings
    )
    return list(dict.fromkeys(cards))


def _threshold_family(name: Slice) -> str | None:
    if name == Slice("question-type", "count"):
        return "count-at-least"
    return name.kind if name.kind in ("count-at-least", *_UNSTATED) else None


def _cases(questions: Sequence[Question], replies: Sequence[Reply]) -> list[_Case]:
    cases = map(_Case, questions, replies, rules_of(questions))
    return [case for case in cases if is_clear(case.reply)]


def is_clear(reply: Reply) -> bool:
    """Whether it is surely right or surely wrong, and so fit to teach with."""
    return reply.correct is not None and reply.sure and not reply.failure


def is_rare(cards: Sequence[Card], question: Question) -> bool:
    """Whether its true answer is as rare as the card on rarity asks."""
    level = next((int(card.rule.value) for card in cards if card.rule.kind == "rare-answer"), 0)
    return 0 < question.rarity <= level


def _tallies(cards: Sequence[Card], cases: Sequence[_Case]) -> tuple[Tally, ...]:
    counts: dict[tuple[Rule, ...], Counter[bool | None]] = defaultdict(Counter)
    for case in cases:
        rules = tuple(card.rule for card in cards if card.rule in case.rules)
        counts[rules][case.reply.correct] += 1
    return tuple(Tally(rules, count[True], count[False]) for rules, count in counts.items())


def _score(cards: Sequence[Card], tallies: Sequence[Tally]) -> float:
    """The normalized accuracy of following the cards."""
    otherwise, hits = best_otherwise(cards, tallies), Counter[bool]()
    for tally in tallies:
        card = tally.decided_by(cards)
        expect = card.expect if card else otherwise
        hits[expect] += tally.right if expect else tally.wrong
    on_right = hits[True] / max(1, sum(tally.right for tally in tallies))
    on_wrong = hits[False] / max(1, sum(tally.wrong for tally in tallies))
    return (on_right + on_wrong) / 2


def _can_be_taught(cards: Sequence[Card], tallies: Sequence[Tally]) -> bool:
    """Whether "rare" and "dark" have one meaning, and each card decides enough cases rightly to show some."""
    borne_out: Counter[Rule] = Counter()
    for tally in tallies:
        if card := tally.decided_by(cards):
            borne_out[card.rule] += tally.right if card.expect else tally.wrong
    unstated = [card.rule.kind for card in cards if card.rule.kind in _UNSTATED]
    return len(unstated) == len(set(unstated)) and all(
        borne_out[card.rule] >= LEAST_CASES for card in cards
    )


def _repeats_another(card: Card, cards: Sequence[Card], tallies: Sequence[Tally]) -> bool:
    """As "counting 3 or more" does "counting 2 or more", if the lesson is as good without it."""
    others = [other for other in cards if other is not card]
    met = [tally.rules for tally in tallies if card.rule in tally.rules]
    included = any(all(other.rule in rules for rules in met) for other in others)
    return included and _score(others, tallies) >= _score(cards, tallies)


def _examples(
    card: Card, earlier: Sequence[Card], cases: Sequence[_Case], may_show: Callable[[str], bool]
) -> list[_Case]:
    """Two cases that this card decides, and rightly, as unlike each other as can be had."""
    overruling = {each.rule for each in earlier}
    fitting = [
        case
        for case in cases
        if case.reply.correct == card.expect
        and card.rule in case.rules
        and overruling.isdisjoint(case.rules)
    ]
    shown = {example.panel.source for each in earlier for example in each.examples}
    fitting.sort(key=lambda case: case.question.image in shown)
    if not (first := next((case for case in fitting if may_show(case.question.image)), None)):
        return []

    def likeness(case: _Case) -> tuple[bool, ...]:
        return (
            case.question.image == first.question.image,
            case.question.image in shown,
            case.question.text == first.question.text,
            case.question.truth == first.question.truth,
        )

    others = sorted((case for case in fitting if case is not first), key=likeness)
    return [first, *islice((case for case in others if may_show(case.question.image)), 1)]
