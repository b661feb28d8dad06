"""For a colour question, two objects recoloured. For other questions they are removed."""

from dataclasses import replace

from cfvqa_core.authoring.examples import objects
from cfvqa_core.authoring.examples.contract import Original
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.datasets.text.questions import question_type
from cfvqa_core.study.episodes import Panel
from cfvqa_core.study.groups import Group


def make(panels: PanelMaker, original: Original, group: Group) -> tuple[Panel, ...]:
    if question_type(original.panel.question, original.item.answer) == "colour":
        recoloured = objects.make(panels, original, group, "recolour")
        # Skin is never tinted, so a photo may have nothing to recolour.
        if all(panel.edit and panel.edit.area for panel in recoloured):
            return recoloured
    return objects.make(panels, original, group)


SOURCE = replace(objects.SOURCE, make=make)
