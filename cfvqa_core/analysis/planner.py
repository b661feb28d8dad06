"""The study that detects the smallest difference with the people and the minutes that a team has."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cfvqa_core.analysis.power import ASSUMED, Size, Spread, detectable
from cfvqa_core.base.errors import UserError
from cfvqa_core.participation.arrival import minutes_for
from cfvqa_core.study.groups import GROUPS
from cfvqa_core.study.settings import Settings

MOST_EPISODES = 200
MOST_POOL = 500
FEWEST_IN_A_GROUP = 4
CLOSE_ENOUGH = 0.005
"""Each episode takes time to build, so the pool stops growing this close to the best difference."""


@dataclass(frozen=True)
class Proposal:
    settings: Settings
    """Those given, with the proposed design, groups, episodes, before-test and pool."""
    detectable: float | None
    """None if there are too few people or groups to detect anything."""
    added_control: str | None
    left_out: tuple[str, ...]
    """Groups that there were too few people for."""
    limited_by_data: bool
    """Whether a larger data set would have allowed a better study."""


def propose(
    settings: Settings, minutes: float, most_pool: int = MOST_POOL, spread: Spread = ASSUMED
) -> Proposal:
    """For `settings.participants` people who compare `settings.groups`.

    A lone group is compared with no examples or, if it has a before-test, with that, which then
    gets half of its episodes. `most_pool` is what the data set can supply.
    """
    control = _missing_control(settings)
    if control:
        settings = settings.model_copy(update={"groups": [control, *settings.groups]})
    fitting = _episodes_that_fit(settings, minutes)
    size = _best_size(settings, fitting, min(most_pool, MOST_POOL), spread)
    if not size.within and (spare := _groups_too_many(settings)):
        kept = [code for code in settings.groups if code not in spare]
        fewer = propose(settings.model_copy(update={"groups": kept}), minutes, most_pool, spread)
        return replace(fewer, left_out=spare)
    design = "within" if size.within else "between"
    proposed = settings.model_copy(
        update={
            "design": design,
            "episodes": size.episodes,
            "before": size.before,
            "pool": size.pool,
        }
    )
    difference = detectable(size, spread)
    unlimited = detectable(_best_size(settings, fitting, MOST_POOL, spread), spread)
    return Proposal(
        settings=proposed,
        detectable=difference if difference < 1 else None,
        added_control=control,
        left_out=(),
        limited_by_data=difference > unlimited + CLOSE_ENOUGH,
    )


def allows_within(settings: Settings) -> bool:
    """A lesson cannot be unlearnt, so nobody can meet another group after it."""
    groups = settings.group_table.values()
    return len(groups) > 1 and not settings.before and not any(group.lasting for group in groups)


def _missing_control(settings: Settings) -> str | None:
    plain = next(
        code
        for code, group in GROUPS.items()
        if group.task == settings.task and group.examples == "none"
    )
    is_alone = len(settings.groups) == 1 and not settings.before
    return plain if is_alone and plain not in settings.groups else None


def _groups_too_many(settings: Settings) -> tuple[str, ...]:
    """The last groups outside the main contrast, if each group would have too few people."""
    room = max(2, settings.participants // FEWEST_IN_A_GROUP)
    others = [code for code in settings.groups if code not in (settings.main_contrast or ())]
    return tuple(others[room - 2 :]) if settings.main_contrast else ()


def _fewest_episodes(settings: Settings) -> int:
    """In both tests together."""
    return 2 + (min(2, settings.before) if len(settings.groups) == 1 else settings.before)


def _episodes_that_fit(settings: Settings, minutes: float) -> int:
    """In both tests together."""

    def takes(episodes: int) -> int:
        return minutes_for(settings.model_copy(update={"episodes": episodes, "before": 0}))

    fewest = _fewest_episodes(settings)
    if takes(fewest) > minutes:
        raise UserError(
            f"The shortest study of this kind takes {takes(fewest)} minutes. Allow more."
        )
    counts = range(fewest, max(fewest, MOST_EPISODES) + 1)
    return max(episodes for episodes in counts if takes(episodes) <= minutes)


def _best_size(settings: Settings, most_episodes: int, most_pool: int, spread: Spread) -> Size:
    if most_pool < _fewest_episodes(settings):
        raise UserError("The data set is too small for a study. Add more images and questions.")
    largest = _largest_sizes(settings, min(most_episodes, most_pool), most_pool)
    best = min(largest, key=lambda size: detectable(size, spread))
    good_enough = detectable(best, spread) + CLOSE_ENOUGH
    pools = range(best.before + best.episodes, best.pool, 2)
    sizes = [*(replace(best, pool=pool) for pool in pools), best]
    return sizes[bisect_left(sizes, True, key=lambda size: detectable(size, spread) <= good_enough)]


def _largest_sizes(settings: Settings, most_episodes: int, most_pool: int) -> Iterator[Size]:
    """For each design, the most episodes that make even blocks, and the largest useful pool."""
    people, groups, before = settings.participants, len(settings.groups), settings.before
    if before and groups == 1:
        before = most_episodes // 4 * 2
    for within in (False, True) if allows_within(settings) else (False,):
        step = 2 * groups if within else 2  # each block has both outcomes equally often
        if episodes := (most_episodes - before) // step * step:
            # Beyond this pool, groups or phases would see different episodes, and differ for that.
            block = episodes // groups if within else min(episodes, before or episodes)
            seen_by_each = block * (people if within else people // groups)
            pool = max(min(most_pool, seen_by_each) // 2 * 2, before + episodes)
            yield Size(people, groups, episodes, pool, within, before)
