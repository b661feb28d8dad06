"""What a source of examples is given, and what it gives."""

from collections.abc import Callable
from dataclasses import dataclass

from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.datasets.dataset import Item
from cfvqa_core.study.episodes import Note, Panel
from cfvqa_core.study.groups import Group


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
    teaches: bool = False
    """The study needs a lesson, which is learnt once its tests are known."""
    prepare: Callable[[PanelMaker, Group], object] | None = None
    """Run before screening, so that what is missing is known before the long part."""
