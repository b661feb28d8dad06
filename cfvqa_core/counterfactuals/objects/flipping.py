"""Search for the smallest edit that changes the answer, within a budget of questions."""

from collections.abc import Callable, Sequence

from cfvqa_core.counterfactuals.objects import masks
from cfvqa_core.counterfactuals.objects.candidates import LARGEST
from cfvqa_core.counterfactuals.record import Counterfactual, Subject
from cfvqa_core.datasets.text.answers import differ

BUDGET = 6
SINGLES = 3  # asked about one at a time, before any are put together
SMALLER = 0.6  # of a change that was found: what is worth another question
RETRIES = 2  # questions spent on making it smaller
NEW = 0.25  # the share of a subject that must lie outside one that changed nothing
JOINED = 3  # subjects added to the union at each of the later questions, at most
GROWTH = 1.3  # the union grows by this much between questions

Ask = Callable[[Subject], Counterfactual]


def smallest_flip(ranked: Sequence[Subject], answer: str, ask: Ask) -> Subject | None:
    """`ranked` has the likeliest first. Try the top few, then ever larger unions of them."""
    asked: dict[Subject, Counterfactual] = {}
    while len(asked) < BUDGET and (subject := _next(ranked, asked)):
        asked[subject] = ask(subject)
        if differ(asked[subject].answer, answer):
            return _shrunk(subject, ranked, asked, answer, ask)
    # A change that may be only one of wording, such as "tan" for "brown", is the last resort.
    reworded = (subject for subject, result in asked.items() if result.changed)
    return min(reworded, key=lambda each: each.region.area, default=None)


def _next(ranked: Sequence[Subject], asked: dict[Subject, Counterfactual]) -> Subject | None:
    single = next((each for each in ranked if _is_new(each, asked)), None)
    if single and len(asked) < SINGLES:
        return single
    return _union(ranked, asked) or single


def _is_new(subject: Subject, asked: dict[Subject, Counterfactual]) -> bool:
    """A part of what changed nothing is unlikely to change anything."""
    unchanged = (each.region for each, result in asked.items() if not result.changed)
    return subject not in asked and all(
        masks.inside(subject.region, region) < 1 - NEW for region in unchanged
    )


def _union(ranked: Sequence[Subject], asked: dict[Subject, Counterfactual]) -> Subject | None:
    """What shook the model's confidence most, with the likeliest subjects that it lacks."""
    if not asked:
        return None
    shaken = sorted(asked, key=lambda each: (asked[each].confidence or 1, -each.region.area))
    for start in shaken:
        union, joined = start, 0
        for subject in dict.fromkeys([*shaken, *ranked]):
            larger = union | subject
            if (
                masks.inside(subject.region, union.region) < 1 - NEW
                and larger.region.share <= LARGEST
            ):
                union, joined = larger, joined + 1
                enough = union.region.area >= GROWTH * start.region.area or joined >= JOINED
                if enough and _is_new(union, asked):
                    return union
        if _is_new(union, asked):
            return union
    return None


def _shrunk(
    found: Subject,
    ranked: Sequence[Subject],
    asked: dict[Subject, Counterfactual],
    answer: str,
    ask: Ask,
) -> Subject:
    """Try the likeliest subjects that are much smaller than the change found."""
    for _ in range(min(RETRIES, BUDGET - len(asked))):
        smaller = (
            each
            for each in ranked[:SINGLES]
            if each.region.area <= SMALLER * found.region.area and _is_new(each, asked)
        )
        if not (subject := next(smaller, None)):
            break
        asked[subject] = ask(subject)
        if differ(asked[subject].answer, answer):
            found = subject
    return found
