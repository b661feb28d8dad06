"""Accuracy, calibration, comparisons and pairs, with intervals that allow for shared images."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np
from scipy import special

from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.datasets.text.questions import normalise_question
from cfvqa_core.evaluation.records import Question, Reply
from cfvqa_core.judging.judge import RULES
from cfvqa_core.models.vqa.answer import Failure
from cfvqa_core.study.episodes import Panel

Answered = tuple[Question, Reply]
CONFIDENCE_BANDS = 5
ALIKE_IMAGES = 4  # on fewer images, one answer for all could well be chance


@dataclass(frozen=True)
class Estimate:
    """A mean over `questions`, and its 95% interval."""

    value: float
    low: float
    high: float
    questions: int


@dataclass(frozen=True)
class Band:
    """The replies within one range of confidence."""

    confidence: float
    accuracy: Estimate


@dataclass(frozen=True)
class Counts:
    right: int
    wrong: int
    failures: Counter[Failure]
    """Replies that are neither, by their cause. They count as not right."""
    set_apart: int
    unsure: int
    """Of the right and the wrong together."""

    @property
    def scored(self) -> int:
        return self.right + self.wrong + self.failures.total()


@dataclass(frozen=True)
class AnsweredPair:
    original: Answered
    removed: Answered
    sham: Answered
    others: Sequence[Answered]
    """The question on another object, before and after the removal."""

    @property
    def object(self) -> str:
        return self.original[0].about.object

    @property
    def was_seen(self) -> bool:
        """Only a model that was right at first can go on seeing the object."""
        return bool(self.original[1].correct)

    @property
    def still_sees(self) -> bool:
        """It gives the answer that was true before. A third number is no such thing."""
        (question, reply), before = self.removed, self.original[0].truth
        if reply.correct:
            return False
        return question.kind != "count" or RULES.right(question.text, reply.answer, [before]).holds


@dataclass(frozen=True)
class PairScores:
    pairs: Sequence[AnsweredPair]
    still_sees: Estimate | None
    sham_changes: Estimate | None
    """Both are of the pairs whose object was seen."""
    others_change: Estimate | None


def answered(questions: Sequence[Question], replies: Sequence[Reply]) -> list[Answered]:
    return list(zip(questions, replies, strict=False))


def judged(pairs: Iterable[Answered]) -> list[Answered]:
    return [(question, reply) for question, reply in pairs if reply.correct is not None]


def share(outcomes: Sequence[bool], images: Sequence[str]) -> Estimate | None:
    """Wilson's interval, on the number of independent questions that these are worth."""
    if not outcomes:
        return None
    value, (variance, t) = fmean(outcomes), _variance_of_mean(outcomes, images)
    # With no spread to learn from, assume the worst: that an image's questions all go the same way.
    worth = min(len(outcomes), value * (1 - value) / variance) if variance else len(set(images))
    pull = t**2 / worth
    centre = (value + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    low, high = max(0, centre - reach), min(1, centre + reach)
    return Estimate(value, min(low, value), max(high, value), len(outcomes))


def accuracy(pairs: Iterable[Answered]) -> Estimate | None:
    kept = judged(pairs)
    return share([bool(reply.correct) for _, reply in kept], [q.photo for q, _ in kept])


def accuracy_by(pairs: Iterable[Answered], key: Callable[[Question], str]) -> dict[str, Estimate]:
    """The largest group first."""
    groups = defaultdict(list)
    for question, reply in judged(pairs):
        groups[key(question)].append((question, reply))
    largest_first = sorted(groups.items(), key=lambda pair: -len(pair[1]))
    return {name: found for name, group in largest_first if (found := accuracy(group))}


def count_outcomes(pairs: Sequence[Answered]) -> Counts:
    scored = [reply for _, reply in judged(pairs)]
    right = sum(bool(reply.correct) for reply in scored)
    failures = Counter(reply.failure for reply in scored if reply.failure)
    wrong, unsure = len(scored) - right - failures.total(), sum(not reply.sure for reply in scored)
    return Counts(right, wrong, failures, len(pairs) - len(scored), unsure)


def vqa_scores(replies: Iterable[Reply]) -> list[float]:
    """Of the questions that have several votes."""
    return [reply.vqa_accuracy for reply in replies if reply.vqa_accuracy is not None]


def difference(
    questions: Sequence[Question], first: Sequence[Reply], second: Sequence[Reply]
) -> Estimate | None:
    """The second's accuracy less the first's, on the questions that count."""
    kept = [
        (question.photo, other.correct - one.correct)
        for question, one, other in zip(questions, first, second, strict=False)
        if one.correct is not None and other.correct is not None
    ]
    if not kept:
        return None
    images, gains = zip(*kept, strict=True)
    value, (variance, t) = fmean(gains), _variance_of_mean(gains, images)
    # A gain and a loss more than were seen keep the interval honest when the two rarely disagree.
    reach = t * math.sqrt(variance + 2 / len(gains) ** 2)
    return Estimate(value, max(-1, value - reach), min(1, value + reach), len(gains))


def calibration(pairs: Iterable[Answered]) -> list[Band]:
    """The least confident band first. Empty for a model that gives no confidence."""
    bands = defaultdict(list)
    for question, reply in judged(pairs):
        if reply.confidence is not None:
            band = min(int(reply.confidence * CONFIDENCE_BANDS), CONFIDENCE_BANDS - 1)
            bands[band].append((question, reply))
    return [
        Band(fmean(reply.confidence or 0 for _, reply in group), found)
        for _, group in sorted(bands.items())
        if (found := accuracy(group))
    ]


def by_sureness(pairs: Iterable[Answered]) -> tuple[Estimate, Estimate] | None:
    """Accuracy on the less and the more confident half, if the confidence varies at all."""
    rated = [
        (reply.confidence, (q, reply)) for q, reply in judged(pairs) if reply.confidence is not None
    ]
    levels = [confidence for confidence, _ in rated]
    if len(set(levels)) < 2:
        return None
    cut = max(median(levels), sorted(set(levels))[1])
    less = accuracy(pair for confidence, pair in rated if confidence < cut)
    more = accuracy(pair for confidence, pair in rated if confidence >= cut)
    return (less, more) if less and more else None


def change_rate(edited: Sequence[Panel], photos: Sequence[str]) -> Estimate | None:
    """Of the edits that have a reply before and after."""
    told = [
        (bool(panel.edit.changed), photo)
        for panel, photo in zip(edited, photos, strict=True)
        if panel.edit and panel.edit.cause != "no-reply"
    ]
    return share([changed for changed, _ in told], [photo for _, photo in told])


def answered_alike(pairs: Iterable[Answered]) -> list[list[Answered]]:
    """Questions that get one answer on every image, wrongly on some. The most often wrong first."""
    by_text = defaultdict(list)
    for question, reply in pairs:
        by_text[normalise_question(question.text)].append((question, reply))

    def mistakes(group: list[Answered]) -> int:
        return sum(reply.correct is False for _, reply in group)

    alike = [
        group
        for group in by_text.values()
        if len({question.photo for question, _ in group}) >= ALIKE_IMAGES
        and len({normalise(reply.gist) for _, reply in group}) == 1
        and len({normalise(question.truth) for question, _ in group}) > 1
        and mistakes(group) >= 2
    ]
    return sorted(alike, key=mistakes, reverse=True)


def answered_pairs(rows: Iterable[Answered]) -> list[AnsweredPair]:
    """Without those whose reply is missing or failed, or in which a person found the object not gone."""
    by_pair: dict[str, dict[str, list[Answered]]] = defaultdict(lambda: defaultdict(list))
    for question, reply in judged(rows):
        if question.about.pair and not reply.failure:
            by_pair[question.about.pair][question.about.role].append((question, reply))
    whole = (
        AnsweredPair(roles["original"][0], roles["removed"][0], roles["sham"][0], roles["other"])
        for roles in by_pair.values()
        if roles["original"] and roles["removed"] and roles["sham"]
    )
    return [
        pair
        for pair in whole
        if pair.sham[0].truth == pair.original[0].truth != pair.removed[0].truth
    ]


def score_pairs(pairs: Sequence[AnsweredPair]) -> PairScores:
    seen = [pair for pair in pairs if pair.was_seen]
    photos = [pair.original[0].photo for pair in seen]
    asked_twice = [
        pair.others
        for pair in pairs
        if len(pair.others) == 2 and pair.others[0][0].truth == pair.others[1][0].truth
    ]
    return PairScores(
        pairs,
        share([pair.still_sees for pair in seen], photos),
        share([not pair.sham[1].correct for pair in seen], photos),
        share(
            [one.correct != other.correct for (_, one), (_, other) in asked_twice],
            [question.photo for (question, _), _ in asked_twice],
        ),
    )


def _variance_of_mean(values: Sequence[float], images: Sequence[str]) -> tuple[float, float]:
    """Clustered by image, and the t quantile that goes with it."""
    _, image = np.unique(images, return_inverse=True)
    sums = np.bincount(image, np.asarray(values, float) - fmean(values))
    freedom = max(len(sums) - 1, 1)
    variance = float(sums @ sums) / len(values) ** 2 * len(sums) / freedom
    return round(variance, 15), float(special.stdtrit(freedom, 0.975))
