"""The original without each of the two regions that the test keeps."""

from cfvqa_core.authoring.examples.contract import Original, Source
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.study.episodes import Panel
from cfvqa_core.study.groups import Group


def make(panels: PanelMaker, original: Original, group: Group) -> tuple[Panel, ...]:
    return panels.ranked(
        original.item, original.panel, group.attention, original.untested, regions=original.regions
    )


SOURCE = Source(make, looks=2, inpaints=True)
