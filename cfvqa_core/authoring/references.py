"""What simple observers and trivial rules score on a pool. These are never a person's scores."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import mean, median

import numpy as np

from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.evaluation.answering import rarities
from cfvqa_core.evaluation.slices import rules_by_question
from cfvqa_core.study.episodes import Episode
from cfvqa_core.study.lesson import Lesson, Rule

References = Mapping[str, float | None]
NOTHING_TO_LEARN = 0.55
TOO_EASY = 0.85
FOLDS = 10
SHUFFLES = 5
RIDGE = 3.0
WEIGHTS = {"question-word": 0.4, "rare-answer": 0.7}  # a test meets several rules of these kinds
Predictor = Callable[[Episode], float]
"""The chance of predicting the true outcome: 1 or True, 0 or False, or 0.5 for a toss-up."""


def pool_score(pool: Sequence[Episode], predict: Predictor) -> float | None:
    """Normalized accuracy, averaged as people's is over the boxes that have both outcomes."""
    hits: dict[tuple[str | None, bool], list[float]] = defaultdict(list)
    for each in pool:
        chance = float(predict(each))
        hits[each.tested_box, each.outcome].append(chance if each.outcome else 1 - chance)
    cells = [mean(own) for (box, outcome), own in hits.items() if (box, not outcome) in hits]
    return mean(cells) if cells else None


def trivial_scores(pool: Sequence[Episode]) -> dict[str, float]:
    scores = {name: pool_score(pool, rule) for name, rule in _rules(pool).items()}
    return {name: score for name, score in scores.items() if score is not None}


def _rules(pool: Sequence[Episode]) -> dict[str, Predictor]:
    edits = pool[0].tested_box is not None
    rules: dict[str, Predictor] = {}
    if edits:
        rules["always say it changes"] = lambda _: True
        rules["the max box means a change"] = lambda each: each.tested_box == "max"
    else:
        rules["always say correct"] = lambda _: True
        rules["copy the original's outcome"] = lambda each: bool(each.original_correct)
    if bars := [each.original.confidence for each in pool if each.original.confidence is not None]:
        middle = median(bars)

        def follow_the_bar(episode: Episode) -> bool:
            sure = (episode.original.confidence or 0) > middle
            return not sure if edits else sure

        rules["follow the confidence bar"] = follow_the_bar
    return rules


def reference_scores(
    pool: Sequence[Episode], dataset: Dataset, lesson: Lesson | None
) -> dict[str, float | None]:
    return {
        "test_alone": observer_score(pool, rarities(dataset)),
        "lesson": lesson_score(pool, lesson),
    }


def lesson_score(pool: Sequence[Episode], lesson: Lesson | None) -> float | None:
    """None without cards, since participants are then given nothing to follow."""
    return pool_score(pool, lesson.predicts) if lesson and lesson.cards else None


def observer_score(pool: Sequence[Episode], rarity: Mapping[str, int]) -> float | None:
    """A ridge regression on what a test shows, each test predicted from the pool's other tests."""
    outcomes = np.array([episode.outcome for episode in pool])
    if min(outcomes.sum(), (~outcomes).sum()) < 2:
        return None
    features = _features(pool, rarity)
    kernel, votes = features @ features.T, np.zeros(len(pool))
    boxes = np.array([episode.tested_box or "" for episode in pool])
    for shuffle in range(SHUFFLES):
        folds = _folds(pool, shuffle)
        for fold in set(folds):
            held_out, known = folds == fold, folds != fold
            targets = _centred_by_box(outcomes[known], boxes[known])
            penalised = kernel[np.ix_(known, known)] + RIDGE * np.eye(known.sum())
            guesses = kernel[np.ix_(held_out, known)] @ np.linalg.solve(penalised, targets)
            votes[held_out] += (np.sign(guesses.round(9)) + 1) / 2
    chances = {episode.id: vote / SHUFFLES for episode, vote in zip(pool, votes, strict=True)}
    return pool_score(pool, lambda episode: float(chances[episode.id]))


def reference_lines(references: References) -> list[str]:
    forms = {
        "test_alone": "A simple observer, trained on the other tests, scores {:.0%} from the test alone.",
        "lesson": "Following the lesson to the letter scores {:.0%}.",
    }
    return [
        form.format(references[key])
        for key, form in forms.items()
        if references.get(key) is not None
    ]


def reference_warnings(
    references: References, lesson: Lesson | None, pool: Sequence[Episode]
) -> list[str]:
    alone, followed = references.get("test_alone"), references.get("lesson")
    warnings = []
    if lesson and not lesson.cards:
        warnings.append(
            "The lesson has no cards, so its group has nothing to learn. A card needs a weakness or a "
            "strength that holds up on images that the study does not use: add images, lower the "
            "pool, or drop the group."
        )
    elif followed is not None and followed < NOTHING_TO_LEARN:
        warnings.append(
            f"Following the lesson scores only {followed:.0%} on this pool, where guessing scores 50%, "
            "so its group has next to nothing to learn."
        )
    if alone is None:
        return warnings
    # In the answer-change task it is the examples, not the kind of test, that are meant to tell.
    if pool[0].tested_box is None and max(alone, followed or 0) < NOTHING_TO_LEARN:
        warnings.append(
            f"There may be nothing to learn: a simple observer, trained on the other tests, scores "
            f"{alone:.0%} on these {len(pool)}, where guessing scores 50%. The model's mistakes may follow "
            "no pattern that a person could see. A model report, or a larger pool, would tell."
        )
    if alone >= TOO_EASY:
        warnings.append(
            f"The pool may be too easy: a simple observer scores {alone:.0%} from the test alone, "
            "which leaves an explanation little to add."
        )
    return warnings


def _features(pool: Sequence[Episode], rarity: Mapping[str, int]) -> np.ndarray:
    """[tests, rules], centred. Where no true answer is shown, the original's answer stands for it."""
    cases = []
    for episode in pool:
        answer = episode.original.answer if episode.truth is None else episode.truth
        cases.append((episode.test.question, answer, rarity.get(normalise(answer), 1)))
    met = rules_by_question(cases)
    rules: list[Rule] = sorted(set().union(*met), key=lambda rule: (rule.kind, rule.value))
    weights = [WEIGHTS.get(rule.kind, 1.0) for rule in rules]
    features = np.array([[rule in each for rule in rules] for each in met]) * weights
    return np.asarray(features - features.mean(axis=0))


def _folds(pool: Sequence[Episode], seed: int) -> np.ndarray:
    """Each fold holds both outcomes alike. Leaving out one test would tilt the rest against it."""
    folds, dealt = np.zeros(len(pool), int), Counter[tuple[str | None, bool]]()
    for place in random.Random(seed).sample(range(len(pool)), len(pool)):
        stratum = pool[place].tested_box, pool[place].outcome
        folds[place] = dealt[stratum] % FOLDS
        dealt[stratum] += 1
    return folds


def _centred_by_box(outcomes: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    targets = outcomes.astype(float)
    for box in set(boxes):
        targets[boxes == box] -= targets[boxes == box].mean()
    return targets
