"""What every report is made of: figures in sections, drawn on a page, as a file or in a notebook."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from markupsafe import Markup

from cfvqa_core.base.markup import macro, render

if TYPE_CHECKING:  # a command that only prints a summary need not load Altair
    from cfvqa_core.views.cards import Card
    from cfvqa_core.views.charts import Chart

_PARTS = "views/templates/figures.html"


@dataclass(frozen=True)
class Figure:
    """A title and a caption over any of a chart, bars, a table, cards and quotes."""

    title: str = ""
    caption: str = ""
    chart: Chart | None = None
    bars: Mapping[str, float] = field(default_factory=dict)
    """Shares to set beside each other, the one that matters first."""
    table: Sequence[Mapping[str, str]] = ()
    cards: Sequence[Card] = ()
    quotes: Sequence[tuple[str, str]] = ()
    """Someone's own words, each with a note."""
    when_empty: str = ""
    study_items: Sequence[str] = ()
    """The ids of the items that a study of this figure would test."""

    @property
    def is_empty(self) -> bool:
        has_marks = self.chart and self.chart.rows
        return not (has_marks or self.bars or self.table or self.cards or self.quotes)

    @property
    def above_chart(self) -> Markup:
        """A page draws the chart itself, between this and `below_chart`."""
        return macro(_PARTS, "above_chart")(self)

    @property
    def below_chart(self) -> Markup:
        return macro(_PARTS, "below_chart")(self)


@dataclass(frozen=True)
class Section:
    tab: str = ""
    """Its short name on a page."""
    title: str = ""
    summary: str = ""
    """Its answer, in a sentence or two."""
    figures: Sequence[Figure] = ()
    opens_first: bool = False


@dataclass(frozen=True)
class Overview:
    """The short answers, in a box above the sections."""

    lines: Mapping[str, str]
    """Each answer, under a few words."""
    title: str = ""
    outcome: str = ""
    """A verdict's, which colours the box."""

    @property
    def html(self) -> Markup:
        return macro(_PARTS, "overview")(self)


@dataclass(frozen=True)
class Document:
    title: str
    byline: str
    notices: Sequence[str] = ()
    """What must be known before any figure is read."""
    overviews: Sequence[Overview] = ()
    sections: Sequence[Section] = ()
    one_sheet: bool = False
    """It is printed small enough to fit on one."""

    @property
    def html(self) -> Markup:
        """A white sheet with its styles, pictures and charts inside, for a page or a notebook."""
        return render("views/templates/document.html", document=self)

    def as_file(self, name: str) -> str:
        """A web page of that name, which needs no network and no script."""
        return render("views/templates/page.html", title=name, body=self.html)
