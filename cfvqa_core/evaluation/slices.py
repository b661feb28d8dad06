"""The slices that might be weaknesses or strengths, each with its rows in a list of questions."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from operator import ge, le

import numpy as np

from cfvqa_core.counterfactuals.question_index import cluster
from cfvqa_core.datasets.extra_columns import describing, numbers_in
from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.datasets.text.questions import FUNCTION_WORDS, normalise_question
from cfvqa_core.evaluation.records import Question, Reply, Seen, Slice
from cfvqa_core.study.lesson import Rule, RuleKind, rules_met

Slices = dict[Slice, list[int]]
TAILS = (1 / 8, 1 / 4, 1 / 2)
# "Questions with the word 'the'" would tell nobody anything, and the kind of question covers the last few.
_EMPTY_WORDS = FUNCTION_WORDS | {"color", "colour"}
# For each kind: the measure, how it compares with a level, and the levels, the plainest case first.
_LEVELS: dict[RuleKind, tuple[str, Callable[[float, float], bool], tuple[float, ...]]] = {
    "dark": ("brightness", le, tuple(percent / 100 for percent in range(16, 42, 2))),
    "blurred": ("blur", ge, (0.6, 0.45, 0.3)),
    "cluttered": ("clutter", ge, (0.15, 0.125, 0.1)),
    "small-object": ("size", le, (0.01, 0.03, 0.1)),
    "large-object": ("size", ge, (0.5, 0.25)),
}

QUESTIONS_A_TOPIC = (120, 40)  # broad topics, and narrow ones
MOST_TOPICS = 60
LEAST_SIMILARITY = 0.5  # to its cluster's centre: below this, a question is not "like" the others


@lru_cache(maxsize=10_000)
def picture_rules(seen: Seen) -> frozenset[Rule]:
    """The levels are fixed, so that "dark" means the same in every data set."""
    rules = {Rule("scene", scene) for scene in seen.scenes}
    if seen.object:
        rules.add(Rule("object", seen.object))
    for kind, (measure, reaches, levels) in _LEVELS.items():
        if (value := getattr(seen, measure)) is not None:
            rules |= {Rule(kind, str(level)) for level in levels if reaches(value, level)}
    return frozenset(rules)


def rules_by_question(cases: Sequence[tuple[str, str, int]]) -> list[set[Rule]]:
    """The rules that each (question, true answer, rarity) meets, with one for each level of rarity."""
    levels = {rarity for _, _, rarity in cases}
    return [
        rules_met(text, truth)
        | {Rule("rare-answer", str(level)) for level in levels if 0 < rarity <= level}
        for text, truth, rarity in cases
    ]


def rules_of(questions: Sequence[Question]) -> list[set[Rule]]:
    by_text = rules_by_question([(each.text, each.truth, each.rarity) for each in questions])
    return [
        rules | picture_rules(each.seen) for rules, each in zip(by_text, questions, strict=True)
    ]


def rule_slices(questions: Sequence[Question]) -> Slices:
    """What a person can tell from the question, its true answer and its picture."""
    slices = defaultdict(list)
    for row, rules in enumerate(rules_of(questions)):
        for rule in rules:
            if rule.kind != "question-word" or rule.value not in _EMPTY_WORDS:
                slices[Slice(rule.kind, rule.value)].append(row)
    for kind, (_, _, levels) in _LEVELS.items():
        for plainer, wider in reversed(list(pairwise(Slice(kind, str(each)) for each in levels))):
            if slices.get(wider) == slices.get(plainer):
                slices.pop(wider, None)
    return dict(sorted(slices.items(), key=lambda pair: (pair[0].kind, pair[0].value)))


def question_slices(questions: Sequence[Question]) -> Slices:
    """Every slice that is the same for all models: the user's columns, topics and the rules."""
    slices: Slices = {}
    for column in describing(dict.fromkeys(name for q in questions for name in q.extra)):
        cells = {row: q.extra[column] for row, q in enumerate(questions) if column in q.extra}
        slices.update(_column_slices(column, cells))
    for row, question in enumerate(questions):
        for topic in question.topics:
            slices.setdefault(Slice("topic", topic), []).append(row)
    open_ended = [row for row, question in enumerate(questions) if question.kind == "other"]
    return slices | rule_slices(questions) | {Slice("question-type", "other"): open_ended}


def own_answer_slices(replies: Sequence[Reply]) -> Slices:
    slices = defaultdict(list)
    for row, reply in enumerate(replies):
        if not reply.failure:
            slices[Slice("own-answer", normalise(reply.gist))].append(row)
    return slices


def _column_slices(column: str, cells: dict[int, str]) -> Iterator[tuple[Slice, list[int]]]:
    by_value = defaultdict(list)
    for row, cell in cells.items():
        by_value[cell].append(row)
    numbers = numbers_in(by_value).by_cell
    words = {value: rows for value, rows in by_value.items() if value not in numbers}
    yield from ((Slice("column", value, column), rows) for value, rows in words.items())
    by_row = {row: numbers[cell] for row, cell in cells.items() if cell in numbers}
    ordered = [cells[row] for row in sorted(by_row, key=by_row.__getitem__)]
    for tail in TAILS if ordered else ():
        size = max(1, round(tail * len(ordered)))
        low, high = ordered[size - 1], ordered[-size]
        yield (
            Slice("column-at-most", low, column),
            [row for row, number in by_row.items() if number <= numbers[low]],
        )
        yield (
            Slice("column-at-least", high, column),
            [row for row, number in by_row.items() if number >= numbers[high]],
        )


def with_topics(
    questions: Sequence[Question], embed: Callable[[list[str]], np.ndarray]
) -> tuple[Question, ...]:
    """A topic is a cluster of embeddings. `embed` gives normalised questions' unit vectors."""
    rows_by_text = defaultdict(list)
    for row, question in enumerate(questions):
        rows_by_text[normalise_question(question.text)].append(row)
    texts = sorted(rows_by_text)
    counts = {
        min(len(questions) // size, len(texts) // 2, MOST_TOPICS) for size in QUESTIONS_A_TOPIC
    }
    if max(counts) < 2:
        return tuple(questions)
    vectors = embed(texts)
    topics: dict[str, list[int]] = {}
    for count in sorted(counts - {0, 1}):
        similarities, nearest = cluster(vectors, count)
        members: dict[int, list[int]] = defaultdict(list)
        for place in (-similarities[:, 0]).argsort(kind="stable"):
            if similarities[place, 0] >= LEAST_SIMILARITY:
                members[nearest[place, 0]] += rows_by_text[texts[place]]
        for rows in members.values():
            topics.setdefault(questions[rows[0]].text, rows)
    by_row = defaultdict(list)
    for topic, rows in topics.items():
        for row in rows:
            by_row[row].append(topic)
    return tuple(replace(each, topics=tuple(by_row[row])) for row, each in enumerate(questions))
