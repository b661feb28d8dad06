"""Read the number that a reply gives, and compare it with the true one."""

import re
from dataclasses import replace
from fractions import Fraction

from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.judging import replies
from cfvqa_core.judging.replies import Reading, affirmed, content_words, words

NUMBER = re.compile(r"-?\d{1,30}(?:\.\d{1,30}|/[1-9]\d{0,8}|:\d{1,9})?")
ROUNDING = Fraction(1, 50)  # how far a fraction may be from a whole true answer, as a share of it

_STEP_MARK = re.compile(r"^(?:step \d+\W*|\d{1,2}[.)](?: |$))", re.IGNORECASE)
_COPULAS = ("is", "are", "be", "equals")
_LEADS_TO_RESULT = re.compile(
    r"=(?!.*, )|\b(?:so|therefore|thus|hence|making|giving|a total of|we get|equals"
    r"|(?:which|that) (?:makes|gives|leaves))\b",
    re.IGNORECASE,
)
_BEGINS_REASON = re.compile(
    r":(?!\d)|[(\u2014]|,? (?:because|since|which|including)\b"
    r"|, (?:with|as|of|one)\b| - "
)


def asks_count(question: str) -> bool:
    return bool(
        re.search(r"\bhow many\b|\bwhat\b.*\bnumber of\b|^count\b", question, re.IGNORECASE)
    )


def number(question: str, reply: str) -> Reading | None:
    """Of a reply's numbers, the one that it states, concludes with, or gives in the question's words."""
    if (stated := replies.stated(reply)) and (read := _in_sentence(question, stated, given=[])):
        return read
    told = replies.sentences(replies.said(reply))
    has_steps = sum(bool(_STEP_MARK.match(each)) for each in told) > 1
    told = [_STEP_MARK.sub("", each) for each in told] if has_steps else told
    # Numbers that only repeat the question's are passed over, unless the reply has no other.
    for given in (numbers_in(question), []):
        found = {each: read for each in told if (read := _in_sentence(question, each, given))}
        if found:
            is_worked = has_steps or "=" in reply or (len(found) > 2 and not asks_count(question))
            return _likeliest(question, found, found.keys() >= {told[0]}, is_worked)
    is_one = re.match(r"there(?: is|'s) (?:only |just )?an? ", reply, re.IGNORECASE)
    return Reading("1", sure=False) if is_one and asks_count(question) else None


def _likeliest(question: str, found: dict[str, Reading], opens: bool, is_worked: bool) -> Reading:
    """`found` is by sentence, in order. With `opens`, the first of them is the reply's first."""
    asked, (first, *_), last = content_words(question), found, [*found][-1]
    fits = {sentence: len(content_words(sentence) & asked) for sentence in found}
    if opens and len(content_words(first)) == 1:
        return found[first]
    if replies.concludes(last) and (fits[last] or len(content_words(last)) <= 3):
        return found[last]
    best = max(found, key=fits.__getitem__)
    leads = opens and best == first and found[first].sure and 2 * fits[first] >= len(asked)
    chosen = last if is_worked and not leads else best
    rivals = [each for each in found if found[each].text != found[chosen].text]
    return replace(
        found[chosen], sure=found[chosen].sure and all(fits[each] < fits[chosen] for each in rivals)
    )


def _in_sentence(question: str, sentence: str, given: list[Reading]) -> Reading | None:
    if replies.declines(sentence) or (sentence.endswith("?") and len(sentence.split()) > 2):
        return None
    found = numbers_in(affirmed(_result_in(sentence)))
    if new := [each for each in found if not any(_repeats(each, other) for other in given)]:
        return _one_of(new, content_words(question) if asks_count(question) else set())
    if asks_count(question) and not found and _counts_none(question, sentence):
        return Reading("0")
    return None


def _result_in(passage: str) -> str:
    """Without the steps that lead to a number, and the reasons that follow it."""
    results = (part for part in reversed(_LEADS_TO_RESULT.split(passage)) if numbers_in(part))
    result = next(results, passage)
    if total := re.search(r"\S+ (?:[^\W\d]+ )?(?:in total|in all|altogether)\b", result):
        result = total[0] if numbers_in(total[0]) else result
    return next((part for part in _BEGINS_REASON.split(result) if numbers_in(part)), result)


def numbers_in(text: str) -> list[Reading]:
    text = re.sub(r"\b(?:a single|a lone)\b", "1", text, flags=re.IGNORECASE)
    text = re.sub(
        r"\b(?:the|this|that|which|each|no|other) one\b|\bone of\b", "", text, flags=re.IGNORECASE
    )
    spoken = ["", *normalise(text.replace("=", " is ")).split(), ""]
    return [
        Reading(word, unit=following, before=before)
        for before, word, following in zip(spoken, spoken[1:], spoken[2:], strict=False)
        if NUMBER.fullmatch(word)
    ]


def _repeats(ours: Reading, theirs: Reading) -> bool:
    """The same number beside the same word. Otherwise an answer may well equal a given number."""
    after = ours.unit and ours.unit == theirs.unit
    before = ours.before == theirs.before and ours.before not in ("", *_COPULAS)
    return ours.text == theirs.text and bool(after or before)


def _one_of(found: list[Reading], counted: set[str]) -> Reading:
    first, *others = found
    if not (rivals := [each for each in others if each.text != first.text]):
        return first
    if rivals[0].before in ("or", "to", first.text) or first.before == "between":
        return Reading(f"{first.text} to {rivals[-1].text}", sure=False)  # a range is no answer
    if of_the_thing := [each for each in found if content_words(each.unit) & counted]:
        return replace(of_the_thing[0], sure=len(of_the_thing) == 1)
    asserted = [each for each in found if each.before in ("is", "be", "equals")]
    return replace(asserted[-1] if asserted else first, sure=False)


def _counts_none(question: str, passage: str) -> bool:
    is_bare = words(passage)[:2] in (("no", "1"), ("nobodi",), ("noth",))
    is_about_it = content_words(passage) & content_words(question)
    return is_bare or bool(
        is_about_it and re.search(r"\bno \w|(?:not|n't) (?:\w+ )?any\b", passage, re.I)
    )


def rounds_to(given: str, truth: str, per: int = 1) -> bool:
    """To the true answer's own digits: 0.6667 is 0.67, but 2.4 is no count of 2."""
    if ":" in given + truth:
        return given == truth
    value, wanted = Fraction(given) / per, Fraction(truth)
    if "/" in truth:
        return value == wanted or ("." in given and len(given) > 3 and rounds_to(truth, given))
    digits = len(truth.partition(".")[2])
    reach = Fraction(1, 2 * 10**digits)
    if not digits:
        reach = min(reach, abs(wanted) * ROUNDING)
    return value == wanted or wanted - reach <= value < wanted + reach


def same_value(one: str, other: str) -> bool:
    numbers = all(NUMBER.fullmatch(each) and ":" not in each for each in (one, other))
    return numbers and Fraction(one) == Fraction(other)
