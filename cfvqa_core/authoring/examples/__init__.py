"""Sources of examples. A group names one of these files, whose `SOURCE` makes its examples."""

import importlib
from collections.abc import Iterable
from dataclasses import replace

from cfvqa_core.authoring.examples.contract import Original, Source
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.models.vqa.occlusion import OCCLUSION_LOOKS
from cfvqa_core.study.episodes import Episode, Note, Panel
from cfvqa_core.study.groups import Group


def source_of(group: Group) -> Source:
    source: Source = importlib.import_module(f"{__name__}.{group.examples}").SOURCE
    return source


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


def looks_for_examples(groups: Iterable[Group]) -> int:
    """About how many images the model looks at for one episode's examples in all these groups."""
    looks, by_occlusion = 0, False
    for group in groups:
        looks += source_of(group).looks
        by_occlusion |= group.attention == "occlusion"
    return looks + OCCLUSION_LOOKS * by_occlusion
