"""What a browser is sent of an episode. The model's answer on the test is left out."""

from cfvqa_core.participation.steps.contract import Screen, Visit
from cfvqa_core.study.episodes import Episode, Panel


def picture(visit: Visit, panel: Panel) -> Screen:
    box = panel.box if visit.settings.outline else None
    return {"image": f"{visit.images}/{panel.image}", "question": panel.question, "box": box}


def answered(visit: Visit, panel: Panel) -> Screen:
    return picture(visit, panel) | {"answer": panel.answer, "confidence": panel.confidence}


def episode_panels(visit: Visit, episode: Episode, group: str) -> Screen:
    return {
        "original": answered(visit, episode.original),
        "examples": [answered(visit, panel) for panel in episode.examples[group]],
        "test": picture(visit, episode.test) | {"truth": episode.truth},
    }


def image_addresses(visit: Visit, episode: Episode, group: str) -> list[str]:
    panels = (episode.original, *episode.examples[group], episode.test)
    return [f"{visit.images}/{panel.image}" for panel in panels]


def task_words(visit: Visit) -> dict[str, str]:
    task = visit.settings.task
    parts = ("prompt", "yes", "no", "how")
    return {part: visit.words.say(f"tasks.{task}.{part}") for part in parts}
