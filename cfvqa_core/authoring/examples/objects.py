"""The original without its least attended object, then without the one that matters most."""

from cfvqa_core.authoring.examples.contract import Original, Source
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.study.episodes import Panel
from cfvqa_core.study.groups import Group


def prepare(panels: PanelMaker, group: Group) -> None:
    """Fails if the segmenter cannot be had."""
    panels.editor.segmenter.survey(as_shown(panels.dataset.image_path(panels.dataset.items[0])))


def make(
    panels: PanelMaker, original: Original, group: Group, edit: str = "remove"
) -> tuple[Panel, ...]:
    ranks = "min", "max"
    return panels.ranked(
        original.item,
        original.panel,
        group.attention,
        ranks,
        regions="objects",
        edit=edit,
        asking=True,
    )


SOURCE = Source(make, looks=7, inpaints=True, prepare=prepare)
