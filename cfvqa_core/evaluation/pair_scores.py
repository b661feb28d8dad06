"""What a model's replies to pairs show: whether it notices that an object is gone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cfvqa_core.evaluation.scores import Answered, Estimate, judged, share
from cfvqa_core.judging.judge import RULES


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
