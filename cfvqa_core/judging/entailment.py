"""The local referee: whether a reply names the answer, and else whether the answer follows from it."""

import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest
from itertools import permutations

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.datasets.text.questions import FUNCTION_WORDS
from cfvqa_core.judging import numbers, reading, replies
from cfvqa_core.judging.judge import Judge, Verdict
from cfvqa_core.judging.replies import content_words, place_of
from cfvqa_core.models.cache import Cache
from cfvqa_core.models.entailment import MODEL, Inference, infer
from cfvqa_core.models.hub import locate
from cfvqa_core.models.workers import Workers

FOLLOWS = 0.5
SURELY_FOLLOWS = 0.97
SURELY_NOT = 0.35
SHORT = 4  # words
CONTRADICTS = 0.9
MOST_ANSWERS = 3  # of a question's accepted ones, put to the model
LONGEST_QUESTION = 300  # characters, counted from its end
FOREIGN_BY = 10  # the lead of another language over English, in log-probability
_VAGUE = re.compile(r"\b(?:many|lots?|several|few|couple|pair|dozens)\b")


@lru_cache(maxsize=100_000)
def can_read(question: str, answer: str = "") -> bool:
    """Whether the question is in English, and its answer in Latin letters."""
    import py3langid

    letters = [letter for letter in question + answer if letter.isalpha()]
    latin = sum(unicodedata.name(letter, "").startswith("LATIN") for letter in letters)
    has_foreign_answer = any(map(str.isalpha, answer)) and not re.search("[A-Za-z]", answer)
    ranked = py3langid.rank(question)
    is_english = ranked[0][1] - dict(ranked)["en"] < FOREIGN_BY
    return is_english and 2 * latin >= len(letters) and not has_foreign_answer


@dataclass(frozen=True)
class Entailment:
    infer: Callable[[Sequence[tuple[str, str]]], list[Inference]]
    """Gives an inference for each (premise, hypothesis)."""
    name = MODEL
    outranks_unsure_rules = False

    def right(self, question: str, reply: str, answers: Sequence[str]) -> Verdict:
        passages = replies.passages(reply)
        told = passages[:1] if replies.stated(reply) else passages
        if not can_read(question, answers[0]):
            return _by_containment(told[0], answers)
        if meant := reading.YES_NO.get(normalise(answers[0])):
            return self._yes_or_no(question, passages[0], meant)
        if _one_count_is_vague(told[0], answers[0]):
            return Verdict(False, False, "number", told[0])
        is_count = numbers.asks_count(question) or normalise(told[0]) in reading.YES_NO
        if is_count and all(numbers.NUMBER.fullmatch(normalise(each)) for each in answers):
            return Verdict(False, True, "number")  # the rules found no number in it
        if _only_guesses(told[0], answers) or content_words(told[0]) == content_words(question):
            return Verdict(False, False, "plain comparison", told[0])
        if all(_one_lists_more(told[0], each) for each in answers):
            return Verdict(False, True, "plain comparison", told[0])
        for passage in told:
            if named := _named(question, passage, answers):
                return self._confirmed(question, passage, named, passage == told[0])
        if _named(question, told[0], answers, denied=True):
            return Verdict(False, True, "plain comparison", told[0])
        return self._implied(question, told[0], answers)

    def same(self, question: str, first: str, second: str) -> Verdict:
        if not can_read(question, first):
            return Verdict(False, False, "plain comparison")
        ours, theirs = (replies.passages(each)[0] for each in (first, second))
        if _one_count_is_vague(ours, theirs):
            return Verdict(False, False, "number")
        if _one_lists_more(ours, theirs):
            return Verdict(False, True, "plain comparison")
        our_own, their_own = (
            content_words(each) - content_words(question) for each in (ours, theirs)
        )
        if (
            len(our_own) == 1
            and our_own == their_own
            and replies.denies(ours) == replies.denies(theirs)
        ):
            return Verdict(True, True, "plain comparison")
        found = self.infer([_pair(question, ours, theirs), _pair(question, theirs, ours)])
        follows = max(each.entailment for each in found)
        if follows > FOLLOWS:
            return Verdict(True, follows > SURELY_FOLLOWS, self.name)
        # Sentences that each add details of their own neither follow from nor contradict each other.
        agree = our_own & their_own and max(each.contradiction for each in found) < FOLLOWS
        if agree and not (
            _is_short(ours) and _is_short(theirs) and our_own - their_own and their_own - our_own
        ):
            return Verdict(True, False, self.name)
        return Verdict(False, follows < SURELY_NOT, self.name)

    def _yes_or_no(self, question: str, passage: str, meant: str) -> Verdict:
        """Anything contradicts a statement that it has nothing to do with, so that is no "no"."""
        if not content_words(passage) & content_words(question) or passage.endswith("?"):
            return Verdict(False, len(passage.split()) <= 2, "yes or no")
        (found,) = self.infer([(passage, reading.as_statement(question))])
        if found.entailment > FOLLOWS:
            return Verdict(meant == "yes", False, self.name, "yes")
        read = "no" if found.contradiction > CONTRADICTS else ""
        return Verdict(read == meant, False, self.name, read)

    def _confirmed(self, question: str, passage: str, answer: str, is_first: bool) -> Verdict:
        """A word can stand in a sentence without being its answer: "a leash next to a dog"."""
        if not content_words(passage) - content_words(f"{question} {answer}"):
            return Verdict(True, is_first, "plain comparison", answer)
        (found,) = self.infer([_pair(question, passage, answer)])
        if found.contradiction > CONTRADICTS:
            return Verdict(False, False, self.name, passage)
        return Verdict(True, is_first and found.entailment > FOLLOWS, self.name, answer)

    def _implied(self, question: str, passage: str, answers: Sequence[str]) -> Verdict:
        own = content_words(passage) - content_words(question)
        likeliest = nlargest(MOST_ANSWERS, answers, key=lambda each: len(content_words(each) & own))
        found = self.infer([_pair(question, passage, answer) for answer in likeliest])
        follows = max(each.entailment for each in found)
        if follows > SURELY_FOLLOWS or len(own) > SHORT:
            is_unlike = (
                not content_words(likeliest[0]) & own or found[0].contradiction > CONTRADICTS
            )
            sure = follows > SURELY_FOLLOWS or (follows < SURELY_NOT and is_unlike)
            return Verdict(follows > FOLLOWS, sure, self.name, passage)
        # It may say less than the answer. "Mitt" will do for "catcher's mitt", but not "animal" for "dog".
        (reverse,) = self.infer([_pair(question, likeliest[0], passage)])
        is_part = bool(own) and own <= content_words(likeliest[0]) and reverse.entailment > FOLLOWS
        if follows > FOLLOWS or is_part:
            lacks_its_object = re.fullmatch(r"\w+ing\W*", passage)  # "playing" for "playing tennis"
            sure = reverse.entailment > SURELY_FOLLOWS and not lacks_its_object
            return Verdict(True, sure, self.name, passage)
        return Verdict(False, max(follows, reverse.entailment) < SURELY_NOT, self.name, passage)


def local_judge(workspace: Workspace, workers: Workers) -> Judge:
    """Its model is fetched and loaded, in a worker, only once a reply needs it."""
    return Judge(Entailment(_CachedInference(Cache(workspace.cache / "verdicts"), workers)))


def loaded_judge() -> Judge:
    """The same in this process, with no cache."""
    return Judge(Entailment(lambda pairs: infer(locate(MODEL)[1], pairs)))


@dataclass(frozen=True)
class _CachedInference:
    cache: Cache
    workers: Workers

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        revision = locate(MODEL)[1]
        key = (MODEL, revision, json.dumps(pairs))
        if not (stored := self.cache.get(key)):
            stored = self.cache.put(
                key, json.dumps(self.workers.run(infer, revision, pairs)).encode()
            )
        return [Inference(*each) for each in json.loads(stored)]


def _is_short(text: str) -> bool:
    return len(text.split()) <= SHORT


def _pair(question: str, premise: str, hypothesis: str) -> tuple[str, str]:
    """The model was trained on sentences, so two short answers are each made into one."""
    asked = question[-LONGEST_QUESTION:]
    if _is_short(premise) and _is_short(hypothesis):
        premise, hypothesis = (f"It is {each.rstrip('.')}." for each in (premise, hypothesis))
    return f"{asked} {premise}", f"{asked} {hypothesis}"


def _one_count_is_vague(first: str, second: str) -> bool:
    """As "several" is beside "4"."""
    return any(
        _VAGUE.search(vague) and numbers.NUMBER.fullmatch(count)
        for vague, count in permutations((normalise(first), normalise(second)))
    )


def _one_lists_more(first: str, second: str) -> bool:
    """As "cat and dog" does beside "dog"."""
    return any(
        content_words(shorter) in map(content_words, re.split(r",|\band\b", longer))
        for longer, shorter in permutations((first, second))
        if _is_short(longer) and " and " in longer
    )


def _named(question: str, passage: str, answers: Sequence[str], denied: bool = False) -> str | None:
    """The longest answer that the passage gives. Words that only repeat the question give none."""
    if passage.endswith("?") or replies.declines(passage):
        return None
    for answer in sorted(answers, key=len, reverse=True):
        text = passage if denied or replies.denies(answer) else replies.affirmed(passage)
        is_new = content_words(answer) - content_words(question)
        if is_new and place_of(answer, text) is not None:
            return answer
    return None


def _only_guesses(passage: str, answers: Sequence[str]) -> bool:
    """A list of candidates holds the answer by luck: "cat, dog, bird", or "a cat or a dog"."""
    spoken = normalise(passage).split()
    if any("or" in normalise(answer).split() or "," in answer for answer in answers):
        return False
    items = [content_words(item) for item in re.split(r"[,;/]|\bor\b", passage)]
    is_list = len(items) > 2 and max(map(len, items)) <= 2 and "and" not in spoken
    is_heap = len(spoken) > 5 and passage.islower() and FUNCTION_WORDS.isdisjoint(spoken)
    either = re.search(r"(\w+) or (\w+)", " ".join(spoken))
    rivals = [content_words(word) for word in either.groups()] if either else []
    among = [any(rival & content_words(answer) for answer in answers) for rival in rivals]
    return is_list or is_heap or sum(among) == 1


def _by_containment(passage: str, answers: Sequence[str]) -> Verdict:
    """In a language whose denials and synonyms are unknown here, and perhaps written without spaces."""
    for answer in answers:
        unspaced = not re.search("[A-Za-z]", answer) and " " not in passage
        if place_of(answer, passage) is not None or (
            unspaced and normalise(answer) in normalise(passage)
        ):
            return Verdict(True, False, "plain comparison", answer)
    return Verdict(False, False, "plain comparison", passage)
