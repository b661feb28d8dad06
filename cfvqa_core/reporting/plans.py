"""What a study can detect, in sentences."""

from cfvqa_core.analysis.power import Size, plan
from cfvqa_core.study.settings import Settings


def describe_plan(settings: Settings, wanted: float = 0.05) -> list[str]:
    size = Size.of(settings)
    if size.groups < 2:
        return ["With one group there is nothing to compare. Add a control group."]
    found = plan(size, wanted)
    lines = []
    if found.detectable:
        lines.append(
            f"{size.people} people can detect a difference of about {found.detectable * 100:.0f} "
            "points, four times in five. The paper's differences were 1.5 to 7 points."
        )
    else:
        lines.append(
            f"{size.people} people are too few to detect any difference between these groups."
        )
    if found.needed:
        lines.append(f"Detecting {wanted * 100:.0f} points takes about {found.needed:,} people.")
    if found.pool_is_the_limit or not found.needed:
        lines.append(
            f"The pool is the limit: with {size.pool} episodes, no number of people can detect "
            f"less than {found.floor * 100:.1f} points. Build more episodes."
        )
    if size.within:
        lines.append(
            "What people learn in one block carries over to the next, which can shrink differences."
        )
    elif not found.detectable or found.detectable > wanted:
        lines.append(
            "Fewer groups, or everyone seeing every group, would get more from the same people."
        )
    return lines
