"""The export's columns, in order, and what each means. New columns go last."""

from collections.abc import Sequence

from cfvqa_core.study.questions import Question
from cfvqa_core.study.texts import in_language

_EXCLUDED = "The person is left out by the rules declared before launch, or by hand."
_SIMULATED = "A script gave the responses, not a person."
_COLUMNS = {
    "trials": {
        "participant": "A random id; it joins to the participants table.",
        "group": "Which examples were shown.",
        "episode": "The letter e, then the episode's id in the frozen study.",
        "outcome": "True if the model was correct on the test, or its answer changed.",
        "guess": "The person's prediction of the outcome.",
        "correct": "The guess equals the outcome.",
        "position": "The episode's place in the person's order, from 1, counting attention checks.",
        "ms": "Milliseconds from the images showing to the answer, measured in the browser.",
        "box": "The tested box (min, mid or max) in the answer-change task.",
        "question_type": "One of count, colour, yes/no, position and other.",
        "question": "The episode's question.",
        "model_answer": "The model's answer on the test image.",
        "answered_at": "When the answer was stored, in UTC.",
        "excluded": _EXCLUDED,
        "simulated": _SIMULATED,
        "confidence": "How sure the person was, if asked: 1 guessing, 2 fairly sure, 3 very sure.",
        "model_confidence": "The model's confidence on the test, from 0 to 1, if it gives one.",
        "test_image": "The data set's image that the test shows, or was made from.",
        "test_image_file": "The test as it was shown: a file in the study's images folder.",
        "true_answer": "The test's true answer. An edited image has none.",
    },
    "participants": {
        "participant": "A random id. People who withdrew have no row.",
        "arm": "The person's group or, in a within design, their order of groups.",
        "status": "One of finished, in progress and dropped out.",
        "responses": "Scored episodes answered.",
        "failed_checks": "Attention checks answered wrongly.",
        "median_ms": "The person's median time for an episode.",
        "external_id": "The id from the recruiting site, if the study takes one.",
        "completion_code": "The code that the person was given on finishing.",
        "comment": "The closing comment.",
        "joined_at": "When the person consented, in UTC.",
        "finished_at": "When the last answer was stored, in UTC.",
        "excluded": _EXCLUDED,
        "simulated": _SIMULATED,
        "language": "The language that the person used last.",
        "failed_understanding": "Wrong tries at the check of understanding.",
        "excluded_because": "The organiser's reason, if the person was excluded by hand.",
    },
}


def codebook(questions: Sequence[Question], language: str) -> dict[str, dict[str, str]]:
    """By table, then by column. Each question adds a column, named by its id."""
    asked = {question.id: _meaning(question, language) for question in questions}
    return _COLUMNS | {"participants": _COLUMNS["participants"] | asked}


def _meaning(question: Question, language: str) -> str:
    choices = "; ".join(question.choices(language, language))
    kinds = {
        "text": "Free text.",
        "choice": f"One of: {choices}.",
        "scale": f"A scale, from low to high: {choices}.",
    }
    text = in_language(question.text, language, language)
    optional = "" if question.required else " It could be skipped."
    return (
        f"Asked {question.when} the episodes: \u201c{text}\u201d {kinds[question.kind]}{optional}"
    )
