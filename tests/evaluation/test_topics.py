from dataclasses import replace

from planted import made_up_questions, replies_to

from cfvqa_core.counterfactuals.question_index import QuestionIndex
from cfvqa_core.evaluation.findings import find
from cfvqa_core.evaluation.slices import question_slices, with_topics

WEATHER = [
    "Is it raining?",
    "Will it rain soon?",
    "Is the weather nice?",
    "Is it sunny?",
    "Is the sky cloudy?",
    "Is a storm coming?",
    "Is it a windy day?",
    "Is the weather cold?",
]


def test_a_weak_topic_with_no_word_in_common_is_found(workspace, workers):
    questions = [
        replace(q, text=WEATHER[row % 8]) if q.kind == "yes/no" and row % 3 == 0 else q
        for row, q in enumerate(made_up_questions())
    ]
    slices = question_slices(
        with_topics(
            questions, lambda texts: QuestionIndex(workspace, workers, texts).vectors(texts)
        )
    )
    replies = replies_to(questions, lambda q: 0.3 if q.text in WEATHER else 0.85)
    first = find(questions, replies, slices).weaknesses[0]
    assert first.slice.kind == "topic" and first.slice.value in WEATHER
    texts = {questions[row].text for row in first.rows}
    assert texts <= set(WEATHER) and len(texts) >= 6
