"""The original without its least attended box, then without its most attended."""

from cfvqa_core.authoring.examples.contract import Original, Source
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.study.episodes import Panel
from cfvqa_core.study.groups import Group


def make(panels: PanelMaker, original: Original, group: Group) -> tuple[Panel, ...]:
    return panels.ranked(
        original.item, original.panel, group.attention, ("min", "max"), regions="boxes"
    )


SOURCE = Source(make, looks=2, inpaints=True)
