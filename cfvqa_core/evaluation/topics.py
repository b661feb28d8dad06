"""Group questions by topic: clusters of their embeddings in the FAISS index."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from cfvqa_core.counterfactuals.question_index import cluster
from cfvqa_core.datasets.text.questions import normalise_question
from cfvqa_core.evaluation.records import Question

QUESTIONS_A_TOPIC = (120, 40)  # broad topics, and narrow ones
MOST_TOPICS = 60
LEAST_SIMILARITY = 0.5  # to its cluster's centre: below this, a question is not "like" the others


def with_topics(
    questions: Sequence[Question], embed: Callable[[list[str]], np.ndarray]
) -> tuple[Question, ...]:
    """`embed` gives normalised questions' unit vectors."""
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
