"""What a browser is sent of an episode. The model's answer on the test is left out."""

from cfvqa_core.participation.steps.contract import Screen, Visit
from cfvqa_core.participation.wording import caption
from cfvqa_core.study.episodes import Episode, Note, Panel

CONFIDENCE_LEVELS = (1, 2, 3)
"""How sure a person can say that they are, from guessing to very sure."""


def episode_panels(visit: Visit, episode: Episode, group: str) -> Screen:
    panels = {
        "original": answered(visit, episode.original),
        "examples": [_example(visit, panel, group) for panel in episode.examples[group]],
        "test": _picture(visit, episode.test) | {"truth": episode.truth},
    }
    if notes := episode.notes.get(group):
        panels["notes"] = [_note(visit, note) for note in notes]
    return panels


def answered(visit: Visit, panel: Panel) -> Screen:
    return _picture(visit, panel) | {"answer": panel.answer, "confidence": panel.confidence}


def image_addresses(visit: Visit, episode: Episode, group: str) -> list[str]:
    panels = (episode.original, *episode.examples[group], episode.test)
    names = [panel.image for panel in panels]
    names += [note.image for note in episode.notes.get(group, ()) if note.image]
    return [f"{visit.images}/{name}" for name in names]


def question_asked(visit: Visit) -> Screen:
    """The task's own words, and the levels of confidence if the study asks for one."""
    task, parts = visit.settings.task, ("prompt", "yes", "no", "how")
    asked: Screen = {"ask": {part: visit.words.say(f"tasks.{task}.{part}") for part in parts}}
    if visit.settings.confidence:
        asked["confidence_levels"] = CONFIDENCE_LEVELS
    return asked


def _picture(visit: Visit, panel: Panel) -> Screen:
    picture: Screen = {"image": f"{visit.images}/{panel.image}", "question": panel.question}
    if not visit.settings.outline:
        return picture | {"box": None}
    if panel.edit and panel.edit.outline:
        picture["outline"] = panel.edit.outline
    return picture | {"box": panel.box}


def _example(visit: Visit, panel: Panel, group: str) -> Screen:
    example = answered(visit, panel)
    if visit.settings.label_examples:
        example["caption"] = caption(panel, visit.source_of(group), visit.words)
    return example


def _note(visit: Visit, note: Note) -> Screen:
    return {"image": note.image and f"{visit.images}/{note.image}", "text": note.text}
