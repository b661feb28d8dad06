"""What a study can detect, in sentences."""

import math

from cfvqa_core.analysis.pilot import Pilot
from cfvqa_core.analysis.planner import Proposal, allows_within
from cfvqa_core.analysis.power import ASSUMED, Size, Spread, plan
from cfvqa_core.participation.arrival import minutes_for
from cfvqa_core.study.groups import group_label
from cfvqa_core.study.settings import Settings
from cfvqa_core.views.wording import count_of

WANTED = 0.1  # the difference for which the people needed are told
_ONE_GROUP = "With one group there is nothing to compare. Add a before-test or a control group."
_OVER_THE_VISIT = (
    "One group shows whether people got better over the visit, practice included. Only a control "
    "group can credit that to the teaching."
)
_CARRY_OVER = (
    "What people learn in one block carries over to the next, which can shrink differences."
)


def describe_proposal(proposal: Proposal) -> list[str]:
    """What it can detect first, then what it is and why."""
    settings, groups = proposal.settings, len(proposal.settings.groups)
    if groups < 2 and not settings.before:
        return [_ONE_GROUP]
    lines = [_detection(Size.of(settings), proposal.detectable)]
    if proposal.added_control:
        lines.append("A group that sees no examples was added, to compare yours with.")
    if proposal.left_out:
        names = ", ".join(group_label(code) for code in proposal.left_out)
        lines.append(f"There are too few people for every group, so this leaves out: {names}.")
    visit = describe_visit(settings)
    if groups == 1:
        lines += [f"Everyone answers {visit}.", _OVER_THE_VISIT]
    elif settings.design == "within":
        every = "both" if groups == 2 else f"all {groups}"
        lines.append(f"Everyone meets {every} groups and answers {visit}. {_CARRY_OVER}")
    else:
        lasts = any(group.lasting for group in settings.group_table.values())
        reason = " A lesson cannot be unlearnt, so nobody meets a second." if lasts else ""
        lines.append(f"Each person joins one of the {groups} groups and answers {visit}.{reason}")
    limit = " The data set may not fill more. With more images, smaller differences would show."
    lines.append(
        f"The pool has {settings.pool} episodes.{limit if proposal.limited_by_data else ''}"
    )
    if groups > 2:
        lines.append("Comparing fewer groups would detect smaller differences.")
    return lines


def describe_visit(settings: Settings) -> str:
    """Completes "Each person answers"."""
    episodes = f"{settings.episodes} episodes"
    if settings.before:
        episodes = (
            f"{settings.before} episodes before any explanation and {settings.episodes} after"
        )
    if settings.has_drills:
        episodes += f", with {settings.drills} drills in the training"
    return f"{episodes}, in about {count_of(minutes_for(settings), 'minute')}"


def describe_pilot(pilot: Pilot) -> str:
    spread = pilot.spread
    people = math.hypot(spread.person, spread.person_by_group) * 100
    episodes = math.hypot(spread.episode, spread.episode_by_group) * 100
    measured_on = count_of(pilot.people, "person", "people")
    rough = " So few people give only rough figures." if pilot.people < 30 else ""
    return (
        f"Measured on {measured_on}: {spread.accuracy:.0%} of guesses were right, people "
        f"differed by about {people:.0f} points, and episodes by about {episodes:.0f}.{rough}"
    )


def _detection(size: Size, difference: float | None) -> str:
    people, is_gain = size.people, size.groups == 1
    if not difference:
        verb = "is" if people == 1 else "are"
        who = count_of(people, "person", "people")
        what = "gain" if is_gain else "difference between these groups"
        return f"{who} {verb} too few to detect any {what}."
    if is_gain:
        return (
            f"{people:,} people can detect a gain of about {difference * 100:.0f} points, "
            "four times in five."
        )
    return (
        f"{people:,} people can detect a difference of about {difference * 100:.0f} points, "
        "four times in five. The paper's differences were 1.5 to 7 points."
    )


def describe_plan(settings: Settings, spread: Spread = ASSUMED) -> list[str]:
    """For settings that were chosen by hand."""
    size = Size.of(settings)
    if size.groups < 2 and not size.before:
        return [_ONE_GROUP]
    found = plan(size, WANTED, spread)
    lines = [_detection(size, found.detectable)]
    if found.needed:
        lines.append(f"Detecting {WANTED * 100:.0f} points takes about {found.needed:,} people.")
    if found.pool_is_the_limit or not found.needed:
        lines.append(
            f"The pool is the limit: with {size.pool} episodes, no number of people can detect "
            f"less than {found.floor * 100:.1f} points. Build more episodes."
        )
    if size.groups == 1:
        lines.append(_OVER_THE_VISIT)
    elif size.within:
        lines.append(_CARRY_OVER)
    elif allows_within(settings) and (not found.detectable or found.detectable > WANTED):
        lines.append(
            "Fewer groups, or everyone seeing every group, would get more from the same people."
        )
    return lines
