"""How long a visit takes, as the consent screen and the planner both quote it."""

from cfvqa_core.study.settings import Settings

EPISODES_A_MINUTE = 5
QUESTIONS_A_MINUTE = 4


def minutes_for(settings: Settings) -> int:
    """The same for every group, so that it gives none away."""
    sources = {group.examples for group in settings.group_table.values()}
    introduction = 1 + ("lesson" in sources) + settings.understanding_check / 2
    questions = len(settings.questions) / QUESTIONS_A_MINUTE
    return round(introduction + questions + settings.episodes / EPISODES_A_MINUTE)
