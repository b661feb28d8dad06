"""The original without a random object, twice: the placebo."""

from dataclasses import replace

from cfvqa_core.authoring.examples import objects
from cfvqa_core.authoring.examples.contract import Original
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.counterfactuals.regions.objects import random_objects
from cfvqa_core.models.vqa.answer import about_image
from cfvqa_core.study.episodes import Panel
from cfvqa_core.study.groups import Group


def make(panels: PanelMaker, original: Original, group: Group) -> tuple[Panel, ...]:
    editor, shown = panels.editor, original.panel
    image = panels.images[shown.image]
    subjects = random_objects(editor.segmenter, image, seed=shown.question)
    made = (editor.make(image, shown.question, each, chosen_by="random") for each in subjects)
    with about_image(shown.source):
        return tuple(panels.edited(shown, each) for each in made)


SOURCE = replace(objects.SOURCE, make=make, looks=4)
