"""Sources of examples. A group names one, and a new source is a function and a row of SOURCES."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from cfvqa_core.authoring.own_examples import check_function, own_notes
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.counterfactuals.choosing import random_objects
from cfvqa_core.counterfactuals.edits import EDITS
from cfvqa_core.counterfactuals.heatmaps import draw_heatmap
from cfvqa_core.counterfactuals.prober import NoNaturalEdit
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.text.questions import question_type
from cfvqa_core.models.vqa.answer import about_image
from cfvqa_core.models.vqa.occlusion import OCCLUSION_LOOKS
from cfvqa_core.study.episodes import Episode, Note, Panel
from cfvqa_core.study.groups import Group

_MIN_THEN_MAX = "min", "max"


@dataclass(frozen=True)
class Original:
    """An episode's original, and what its task drew to go with it. A source never gets the test."""

    item: Item
    panel: Panel
    alternatives: tuple[Item, ...] = ()
    """The same question on other images, with another true answer."""
    unrelated: tuple[Item, ...] = ()
    """Other questions on other images."""
    untested: tuple[str, ...] = ()
    """Where the test is an edit, the ranks of the other regions."""
    regions: str = "boxes"
    """The kind of those regions."""


@dataclass(frozen=True)
class Source:
    make: Callable[[PanelMaker, Original, Group], tuple[Panel | Note, ...]]
    looks: int
    """About how many images the model looks at for one episode's examples."""
    inpaints: bool = False
    edits_objects: bool = False
    """Its originals are chosen for having edits that pass."""
    teaches: bool = False
    """The study needs a lesson, which is learnt once its tests are known."""
    prepare: Callable[[PanelMaker, Group], object] | None = None
    """Run before screening, so that what is missing is known before the long part."""


def _nothing(panels: PanelMaker, original: Original, group: Group) -> tuple[Panel, ...]:
    return ()


def _alternatives(panels: PanelMaker, original: Original, group: Group) -> tuple[Panel, ...]:
    return tuple(panels.real(item, original.panel.question) for item in original.alternatives)


def _random_images(panels: PanelMaker, original: Original, group: Group) -> tuple[Panel, ...]:
    return tuple(panels.real(item, item.question) for item in original.unrelated)


def _heatmap(panels: PanelMaker, original: Original, group: Group) -> tuple[Panel, ...]:
    heatmap = panels.heatmap(original.item, original.panel, group.attention)
    drawn = draw_heatmap(panels.images[original.panel.image], heatmap)
    return (replace(original.panel, image=panels.keep(drawn)),)


def _boxes(panels: PanelMaker, original: Original, group: Group) -> tuple[Panel, ...]:
    return panels.ranked(original.item, original.panel, group.attention, _MIN_THEN_MAX, "boxes")


def _objects(
    panels: PanelMaker, original: Original, group: Group, edit: str = "remove"
) -> tuple[Panel, ...]:
    item, shown = original.item, original.panel
    return panels.ranked(
        item, shown, group.attention, _MIN_THEN_MAX, "objects", EDITS[edit], asking=True
    )


def _colours(panels: PanelMaker, original: Original, group: Group) -> tuple[Panel, ...]:
    """For a colour question, two objects recoloured, if that passes. Otherwise they are removed."""
    if question_type(original.panel.question, original.item.answer) == "colour":
        with suppress(NoNaturalEdit):
            return _objects(panels, original, group, "recolour")
    return _objects(panels, original, group)


def _random_objects(panels: PanelMaker, original: Original, group: Group) -> tuple[Panel, ...]:
    """The placebo."""
    shown, editor, prober = original.panel, panels.editor, panels.prober(original.panel)
    subjects = random_objects(editor, prober.image, seed=shown.question)
    with about_image(shown.source):
        made = [prober.ask(editor.make(prober.image, each)) for each in subjects]
    return tuple(panels.edited(shown, each) for each in made)


def _other_edits(panels: PanelMaker, original: Original, group: Group) -> tuple[Panel, ...]:
    """The two regions that the test keeps."""
    item, shown = original.item, original.panel
    return panels.ranked(item, shown, group.attention, original.untested, original.regions)


def _own(panels: PanelMaker, original: Original, group: Group) -> tuple[Note, ...]:
    return own_notes(panels, original.panel, group)


SOURCES = {
    "none": Source(_nothing, looks=0),
    "lesson": Source(_nothing, looks=0, teaches=True),
    "alternatives": Source(_alternatives, looks=2),
    "random_images": Source(_random_images, looks=2),
    "heatmap": Source(_heatmap, looks=1),
    "boxes": Source(_boxes, looks=2, inpaints=True),
    "objects": Source(_objects, looks=6, inpaints=True, edits_objects=True),
    "colours": Source(_colours, looks=6, inpaints=True, edits_objects=True),
    "random_objects": Source(_random_objects, looks=4, inpaints=True, edits_objects=True),
    "other_edits": Source(_other_edits, looks=2, inpaints=True),
    "own": Source(_own, looks=1, prepare=check_function),
}


def source_of(group: Group) -> Source:
    return SOURCES[group.examples]


def with_examples(
    episode: Episode, panels: PanelMaker, original: Original, groups: Iterable[Group]
) -> Episode:
    examples, notes = {}, {}
    for group in groups:
        made = source_of(group).make(panels, original, group)
        examples[group.code] = tuple(each for each in made if isinstance(each, Panel))
        if own := tuple(each for each in made if isinstance(each, Note)):
            notes[group.code] = own
    return replace(episode, examples=examples, notes=notes)


def has_lesson(groups: Iterable[Group]) -> bool:
    return any(source_of(group).teaches for group in groups)


def edits_objects(groups: Iterable[Group]) -> bool:
    return any(source_of(group).edits_objects for group in groups)


def looks_for_examples(groups: Iterable[Group]) -> int:
    """About how many images the model looks at for one episode's examples in all these groups."""
    looks, by_occlusion = 0, False
    for group in groups:
        looks += source_of(group).looks
        by_occlusion |= group.attention == "occlusion"
    return looks + OCCLUSION_LOOKS * by_occlusion
