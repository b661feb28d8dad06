"""Other images with their own questions."""

from cfvqa_core.authoring.examples.contract import Original, Source
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.study.episodes import Panel
from cfvqa_core.study.groups import Group


def make(panels: PanelMaker, original: Original, group: Group) -> tuple[Panel, ...]:
    return tuple(panels.real(item, item.question) for item in original.unrelated)


SOURCE = Source(make, looks=2)
