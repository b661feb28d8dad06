"""The original under the model's heatmap."""

from dataclasses import replace

from cfvqa_core.authoring.examples.contract import Original, Source
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.counterfactuals.attention.drawing import draw_heatmap
from cfvqa_core.study.episodes import Panel
from cfvqa_core.study.groups import Group


def make(panels: PanelMaker, original: Original, group: Group) -> tuple[Panel, ...]:
    heatmap = panels.heatmap(original.item, original.panel, group.attention)
    drawn = draw_heatmap(panels.images[original.panel.image], heatmap)
    return (replace(original.panel, image=panels.keep(drawn)),)


SOURCE = Source(make, looks=1)
